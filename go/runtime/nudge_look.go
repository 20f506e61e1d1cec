// Choosing the goroutines to preempt.

package runtime

import "internal/runtime/atomic"

// nudgeSlice is the time slice that is running on a P.
type nudgeSlice struct {
	since atomic.Int64 // Zero if that is not known.
	tick  uint32       // The P's schedtick in it.
}

func (s *nudgeSlice) start(now int64, tick uint32) {
	s.since.Store(now)
	s.tick = tick
}

// notice counts a slice from now if nobody saw it start: Ps do not always read the clock.
func (s *nudgeSlice) notice(now int64, tick uint32) {
	if s.tick != tick || s.since.Load() == 0 {
		s.start(now, tick)
	}
}

func (s *nudgeSlice) end() { s.since.Store(0) }

// nudgeSight is what a survey of the Ps found.
type nudgeSight struct {
	idle       bool  // A P is idle, so nobody need be preempted.
	unattended bool  // A P is idle, yet no thread is waiting for packets and timers.
	waiting    bool  // Fresh goroutines wait, and no P is idle.
	movable    int32 // How many of those will not get their own P soon, or have none.
	lateTimer  bool  // A Go timer is past its time.
	next       int64 // The next Go timer or end of a long slice, or maxWhen.
}

func nudgeSurvey(now int64) nudgeSight {
	seen := nudgeSight{idle: sched.npidle.Load() > 0, movable: sched.runq.fresh.size, next: maxWhen}
	long := nudgeLongSlice()
	lock(&allpLock)
	for _, pp := range allp {
		// procresize fills in allp after it has grown it.
		if pp == nil {
			continue
		}
		if when := pp.timers.wakeTime(); when > now {
			seen.next = min(seen.next, when)
		} else if when != 0 {
			seen.lateTimer = true
		}
		if seen.idle || atomic.Load(&pp.status) != _Prunning {
			continue
		}
		pp.nudgeSlice.notice(now, pp.schedtick)
		if nudgeHasWaiter(pp) {
			seen.waiting = true
			if !nudgeCanGiveWay(pp, now) {
				seen.movable += nudgeQueued(pp)
			}
		}
		// A slice that is as long as sysmon's is left to sysmon.
		if !sched.runq.preempted.empty() && long < forcePreemptNS {
			end := pp.nudgeSlice.since.Load() + long
			if end <= now {
				end = now + long
			}
			seen.next = min(seen.next, end)
		}
	}
	unlock(&allpLock)
	seen.waiting = !seen.idle && (seen.waiting || seen.movable > 0)
	seen.unattended = seen.idle && sched.lastpoll.Load() != 0 &&
		(netpollAnyWaiters() || seen.lateTimer || seen.next != maxWhen)
	return seen
}

// nudgeMakeWay preempts each goroutine that has had its time and is in another's way, and no more
// of them than wait. It reports whether one could not be asked, being in a system call or in C.
func nudgeMakeWay(now int64, seen nudgeSight) (blocked bool) {
	if seen.idle {
		return false
	}
	fresh, preempted, long := seen.movable, sched.runq.preempted.size, nudgeLongSlice()
	lock(&allpLock)
	for _, pp := range allp {
		if pp == nil || atomic.Load(&pp.status) != _Prunning || !nudgeCanGiveWay(pp, now) {
			continue
		}
		switch when := pp.timers.wakeTime(); {
		case nudgeHasWaiter(pp), when != 0 && when <= now:
		case fresh > 0:
			fresh--
		case preempted > 0 && pp.nudgeSlice.since.Load()+long <= now:
			preempted--
			nudgeSpendCredit()
		default:
			continue
		}
		blocked = nudgePreempt(pp) || blocked
	}
	unlock(&allpLock)
	return blocked
}

// nudgeIsUrgent is false for no goroutine, and for the two that tidy the heap in spare time.
func nudgeIsUrgent(gp guintptr) bool {
	return gp != 0 && gp.ptr() != sweep.g && gp.ptr() != scavenger.g
}

// nudgeDeservesRation is true for a goroutine that was woken, and false for one that is yet to start.
// Starting those early would leave more work half done, and more for the collector to mark.
func nudgeDeservesRation(gp guintptr) bool {
	return nudgeIsUrgent(gp) && gp.ptr().sched.pc != gp.ptr().startpc
}

// nudgeHasWaiter reports whether pp's own queue gives cause to preempt. Without credit, the only
// cause is the goroutine that was woken last.
func nudgeHasWaiter(pp *p) bool {
	if nudge.credit.Load() <= 0 {
		return nudgeDeservesRation(pp.runnext)
	}
	queued := nudgeQueued(pp)
	first := pp.runq[atomic.Load(&pp.runqhead)%uint32(len(pp.runq))]
	return nudgeIsUrgent(pp.runnext) || queued > 1 || queued == 1 && nudgeIsUrgent(first)
}

// nudgeLongSlice is how long a goroutine may run while only preempted ones wait. After recent
// events, one of those may be a request. Without any, taking turns quickly helps nobody.
func nudgeLongSlice() int64 {
	if nudge.credit.Load() > 0 {
		return 10 * nudgeQuantum
	}
	return nudgeRationQuanta * nudgeQuantum
}

// nudgeCanGiveWay reports whether pp's goroutine has had its time. Looks come every half to whole
// quantum, so that is half a quantum. A dedicated worker of the garbage collector would ignore the
// request; other Ps take the goroutines that wait behind it.
func nudgeCanGiveWay(pp *p, now int64) bool {
	since := pp.nudgeSlice.since.Load()
	return since != 0 && now-since >= nudgeQuantum/2 && pp.gcMarkWorkerMode != gcMarkWorkerDedicatedMode
}

// After a goroutine has ignored a request, this many requests come with a signal straight away.
const nudgeSignalRun = 256

// How many of those are left. allpLock guards it.
var nudgeSignals int

// nudgePreempt asks pp's goroutine to stop. Most see the request in the stack check of their next
// call, which is cheaper than a signal. A loop that makes no call is still running at the next look.
func nudgePreempt(pp *p) (blocked bool) {
	mp := pp.m.ptr()
	if mp == nil || mp == getg().m {
		return false
	}
	gp := mp.curg
	if gp == nil {
		return false
	}
	if status := readgstatus(gp) &^ _Gscan; status == _Gsyscall || status == _Gdeadextra {
		return true
	}
	if nudgeSignals == 0 && !gp.preempt {
		gp.preempt, gp.stackguard0 = true, stackPreempt
		return false
	}
	if nudgeSignals == 0 {
		nudgeSignals = nudgeSignalRun
	}
	nudgeSignals--
	preemptone(pp)
	return false
}
