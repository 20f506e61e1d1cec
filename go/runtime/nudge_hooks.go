// The calls that edits.txt adds to the scheduler, to keep the watcher informed. Any lock of the
// runtime may be held in them, except in nudgeOnExecute.

package runtime

// nudgeOnExecute is called as a P starts a goroutine. It is small enough to be inlined.
func nudgeOnExecute(inheritTime bool) {
	if nudge.mode.Load() >= nudgeAlerted {
		nudgeTimeSlice(inheritTime)
	}
}

// nudgeTimeSlice notes when a slice starts. Goroutines that inherit time share one.
func nudgeTimeSlice(inheritTime bool) {
	pp := getg().m.p.ptr()
	now := nanotime()
	if !inheritTime {
		// execute is about to count the tick.
		pp.nudgeSlice.start(now, pp.schedtick+1)
	} else if pp.nudgeSlice.notice(now, pp.schedtick); nudgeCanGiveWay(pp, now) {
		// A P cannot preempt itself from here, so let the timer fire.
		return
	}
	next := nudge.nextLook.Load()
	if now >= next && nudge.nextLook.CompareAndSwap(next, now+nudgeQuantum/2) {
		nudgeStandIn(pp, now)
	}
}

// nudgeStandIn does the watcher's work on a P, and puts its timer off if there is credit for that.
func nudgeStandIn(pp *p, now int64) {
	nudgeGatherFresh(pp)
	if gomaxprocs > 1 {
		nudgeMakeWay(now, nudgeSurvey(now))
	}
	lock(&nudge.lock)
	if nudge.mode.Load() == nudgeTiming {
		if !nudgeSpend(now) {
			nudgeArmBy(now, now+nudgeQuantum)
		} else if !nudgeIsCovered() {
			nudgeArm(now, now+nudgeQuantum)
		}
	}
	unlock(&nudge.lock)
}

// nudgeOnAcquire is called as a thread takes a P. The timer is needed again if that leaves no idle
// P, or nobody waiting for the network.
func nudgeOnAcquire(pp *p) {
	pp.nudgeSlice.end()
	if nudgeIsTiming() && nudge.due.Load() == maxWhen && !nudgeIsCovered() {
		now := nanotime()
		lock(&nudge.lock)
		nudge.nextLook.Store(now + nudgeQuantum/2)
		nudgeArmBy(now, now+nudgeQuantum)
		unlock(&nudge.lock)
	}
}

// nudgeOnBlockingPoll is called as a thread that has given up its P goes to wait for the network.
// Stopping the timer costs less than letting it wake the watcher.
func nudgeOnBlockingPoll() {
	if nudge.mode.Load() != nudgeTiming || nudge.due.Load() == maxWhen {
		return
	}
	lock(&nudge.lock)
	if nudge.mode.Load() == nudgeTiming {
		// In this order, either nudgeOnAcquire sees the timer stopped, or its P is seen taken.
		if due := nudge.due.Swap(maxWhen); nudgeIsCovered() {
			nudgeSetTimer(0)
		} else {
			nudge.due.Store(due)
		}
	}
	unlock(&nudge.lock)
}

// nudgeOnReady is called when a goroutine has started or woken another. It is inlined.
func nudgeOnReady(gp *g) {
	if nudge.mode.Load() == nudgeListening {
		nudgeAlertFor(gp)
	}
}

// The garbage collector's many wake-ups would waste the ration: it reschedules every P by itself.
func nudgeAlertFor(gp *g) {
	worthy := nudge.credit.Load() > 0 || nudgeDeservesRation(gp.guintptr())
	if worthy && sched.npidle.Load() == 0 && gcphase == _GCoff {
		nudgeAlert()
	}
}

// nudgeOnTimerSet is called when a Go timer may be the earliest of its P.
func nudgeOnTimerSet(when int64) {
	if mode := nudge.mode.Load(); mode != nudgeOff && mode < nudgeAlerted && when < nudge.due.Load() {
		lock(&nudge.lock)
		nudgeArmBy(nanotime(), when)
		unlock(&nudge.lock)
	}
}

// nudgeOnEvents is called with the number of goroutines that something outside the program's own
// computation has readied.
func nudgeOnEvents(n int32) {
	if n <= 0 {
		return
	}
	if room := nudgeMaxCredit - nudge.credit.Load(); room > 0 {
		nudge.credit.Add(min(n*nudgeCreditPerEvent, room))
	}
	if mode := nudge.mode.Load(); mode != nudgeOff && mode < nudgeAlerted {
		nudgeAlert()
	}
}

// nudgeAlert has the watcher look within a quantum, or else when the next ration comes.
func nudgeAlert() {
	now := nanotime()
	lock(&nudge.lock)
	if !nudgeIsTiming() {
		if nudgeSpend(now) {
			nudge.mode.Store(nudgeAlerted)
			nudgeArmBy(now, now+nudgeQuantum)
		} else {
			nudge.mode.Store(nudgeResting)
			nudgeArmBy(now, nudge.nextRation)
		}
	}
	unlock(&nudge.lock)
}
