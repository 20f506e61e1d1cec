// The watcher: a thread without a P, which preempts a goroutine when others wait behind it.
//
// Aspen's Go has sysmon spin, which takes a core, and a thread that wakes at every quantum takes a
// tenth of one. This thread sleeps on a timer instead, which is used as a watchdog. While the Ps
// keep passing through the scheduler, they poll the network and put the timer off, so it fires only
// when a goroutine runs long. If nothing waits for that goroutine's P, the watcher leaves it alone
// and sleeps until a packet, a Go timer or a wake-up gives it cause.
//
// All of this is paid for. Packets, timers and ended system calls each bring some credit, and a
// small ration comes with time, so that a program which only computes is seldom disturbed.
//
// Every decision here is a hint. One that a race makes wrong costs a needless preemption, or leaves
// a goroutine to sysmon, which still preempts after 10 ms.

package runtime

import (
	"internal/cpu"
	"internal/runtime/atomic"
)

// The modes of the watcher.
const (
	// It has not started, and has no timer.
	nudgeOff = iota
	// It waits for the network or its timer. The ration is spent, so wake-ups do not concern it.
	nudgeResting
	// It waits for the network or its timer, and wants to hear of any wake-up.
	nudgeListening
	// It is due within a quantum, and must then wake, to stop listening. Ps time their goroutines.
	nudgeAlerted
	// It waits for its timer alone. Ps time their goroutines, and put the timer off.
	nudgeTiming
)

const (
	nudgeCreditPerEvent = 4
	nudgeMaxCredit      = 64
	// Time adds one credit in this many quanta.
	nudgeRationQuanta = 100
	nudgeMaxRations   = 2
)

var nudgeQuantum int64

var nudge struct {
	// These are read at every switch, and without the lock.
	mode     atomic.Uint32
	due      atomic.Int64 // When the timer fires, or maxWhen.
	nextLook atomic.Int64 // When a P should next put it off.
	_        cpu.CacheLinePad

	credit atomic.Int32

	// A leaf lock. It guards changes to mode, due and nextRation.
	lock       mutex
	nextRation int64
}

func nudgeInit() {
	if faketime != 0 {
		return
	}
	nudgeQuantum = nudgeReadQuantum()
	netpollGenericInit()
	nudgeOpenTimer()
	nudge.due.Store(maxWhen)
	nudge.mode.Store(nudgeListening)
	systemstack(func() { newm(nudgeWatch, nil, -1) })
}

//go:nowritebarrierrec
func nudgeWatch() {
	lock(&sched.lock)
	sched.nmsys++
	checkdead()
	unlock(&sched.lock)
	nudgeShortenSlice()

	for listen := true; ; {
		heard := nudgeSleep(listen)
		now := nanotime()
		if heard {
			nudgeDropStaleBreak()
		}
		listen = nudgePlan(now, nudgeLook(now), heard) != nudgeTiming
		if listen {
			// A P that made work since the look may have taken the watcher to be due anyway.
			seen := nudgeSurvey(now)
			nudgeOnTimerSet(seen.next)
			if seen.waiting && nudge.mode.Load() == nudgeListening {
				nudgeAlert()
			}
		}
	}
}

// nudgeLook finds out who waits, and gets them a P.
func nudgeLook(now int64) nudgeSight {
	// The tracer takes this lock to keep out threads that can ready a goroutine without a P.
	lock(&sched.sysmonlock)
	nudgePollNetwork()
	seen := nudgeSurvey(now)
	if nudgeMakeWay(now, seen) {
		retake(now)
	}
	if seen.unattended {
		wakep()
	}
	unlock(&sched.sysmonlock)
	return seen
}

// nudgePlan sets the watcher's timer and mode for its next sleep, and returns the mode.
func nudgePlan(now int64, seen nudgeSight, heard bool) uint32 {
	lock(&nudge.lock)
	mode, due := uint32(nudgeListening), seen.next
	switch covered := nudgeIsCovered(); {
	case covered && nudge.credit.Load() > 0:
		mode, due = nudgeTiming, maxWhen
	case heard, seen.lateTimer && !covered, seen.waiting && nudgeSpend(now):
		mode, due = nudgeTiming, now+nudgeQuantum
	case seen.waiting:
		mode, due = nudgeResting, min(due, nudge.nextRation)
	}
	nudge.nextLook.Store(now + nudgeQuantum/2)
	nudge.mode.Store(mode)
	nudgeArm(now, due)
	// Linux lets a thread take a busy core on waking only if it has slept for as long as it ran.
	// Otherwise it waits for the kernel's tick, so after a stall it is quicker to come back late.
	if end := nanotime(); mode == nudgeTiming && due-end < end-now {
		const kernelTick = 4e6
		due = max(due, end+min(end-now, kernelTick)+nudgeQuantum/2)
		nudge.nextLook.Store(due - nudgeQuantum/2)
		nudgeArm(end, due)
	}
	unlock(&nudge.lock)
	return mode
}

// nudgeIsCovered reports whether an idle P will take whatever comes, with no help from the watcher.
func nudgeIsCovered() bool {
	return sched.npidle.Load() > 0 && sched.lastpoll.Load() == 0
}

func nudgeIsTiming() bool {
	return nudge.mode.Load() >= nudgeAlerted
}

func nudgeSpendCredit() bool {
	some := nudge.credit.Load() > 0
	if some {
		nudge.credit.Add(-1)
	}
	return some
}

// nudgeSpend takes one credit, or else a ration, if there is any. The caller holds nudge.lock.
func nudgeSpend(now int64) bool {
	if nudgeSpendCredit() {
		return true
	}
	if now < nudge.nextRation {
		return false
	}
	period := nudgeRationQuanta * nudgeQuantum
	nudge.nextRation = max(nudge.nextRation, now-nudgeMaxRations*period) + period
	return true
}

// nudgeArm sets the timer. The caller holds nudge.lock.
func nudgeArm(now, due int64) {
	nudge.due.Store(due)
	if due == maxWhen {
		nudgeSetTimer(0)
	} else {
		nudgeSetTimer(max(due-now, 1))
	}
}

// nudgeArmBy makes the timer fire no later than due. The caller holds nudge.lock.
func nudgeArmBy(now, due int64) {
	if due < nudge.due.Load() {
		nudgeArm(now, due)
	}
}
