// The order in which goroutines run: those that are new or were woken, which are called fresh,
// go before those that were preempted or yielded.

package runtime

import "internal/runtime/atomic"

// nudgeRunq is the global run queue. It offers what the scheduler uses of a gQueue, so every
// check for work sees both halves. sched.lock guards it, though sizes are also read as hints.
type nudgeRunq struct {
	fresh, preempted gQueue
	size             int32
	// The preempted half has had a turn, or has been empty, since the last popFairly.
	served bool
}

func (q *nudgeRunq) empty() bool { return q.size == 0 }

func (q *nudgeRunq) push(gp *g) {
	q.fresh.push(gp)
	q.size++
}

func (q *nudgeRunq) pushBack(gp *g) {
	q.fresh.pushBack(gp)
	q.size++
}

func (q *nudgeRunq) pushBackAll(batch gQueue) {
	if batch.size == 1 && !nudgeIsUrgent(batch.head) {
		q.preempted.pushBackAll(batch)
	} else {
		q.fresh.pushBackAll(batch)
	}
	q.size += batch.size
}

// pushPreempted queues the goroutine that has just left pp, and ends its time slice.
func (q *nudgeRunq) pushPreempted(pp *p, gp *g) {
	pp.nudgeSlice.end()
	q.served = q.served || q.preempted.empty()
	q.preempted.pushBack(gp)
	q.size++
}

func (q *nudgeRunq) pop() *g {
	if !q.fresh.empty() {
		return q.take(&q.fresh)
	}
	q.served = true
	return q.take(&q.preempted)
}

// popFairly serves the turn that a P gives the global queue once in 61, however much local work
// it has. Neither half is passed over twice running, so neither starves. It may return nil.
func (q *nudgeRunq) popFairly() *g {
	if q.served || q.preempted.empty() {
		q.served = false
		return q.take(&q.fresh)
	}
	q.served = !q.fresh.empty()
	return q.take(&q.preempted)
}

func (q *nudgeRunq) take(half *gQueue) *g {
	gp := half.pop()
	if gp != nil {
		q.size--
	}
	return gp
}

// batchLimit keeps preempted goroutines out of the Ps' own queues, where they would pass for fresh.
func (q *nudgeRunq) batchLimit(n int32) int32 {
	return min(n, max(q.fresh.size, 1))
}

// nudgeQueued returns the length of a P's queue, without its runnext. It is a hint.
func nudgeQueued(pp *p) int32 {
	head := atomic.Load(&pp.runqhead)
	return int32(atomic.Load(&pp.runqtail) - head)
}

// nudgeFindFresh is called when pp's queue is empty. If the global queue would now give a preempted
// goroutine, it first looks for a fresh one on the network and on other Ps.
func nudgeFindFresh(pp *p) *g {
	if !nudgeIsTiming() || sched.runq.empty() || !sched.runq.fresh.empty() {
		return nil
	}
	if netpollAnyWaiters() {
		nudgePollNetwork()
		if gp, _ := runqget(pp); gp != nil {
			return gp
		}
	}
	for order := stealOrder.start(cheaprand()); !order.done(); order.next() {
		if other := allp[order.position()]; other != pp {
			if gp := runqsteal(pp, other, false); gp != nil {
				return gp
			}
		}
	}
	return nil
}

// nudgeGatherFresh gives pp its share of the fresh goroutines, from the global queue and then
// from the network. Left to itself, a P would do that only once its own queue was empty.
func nudgeGatherFresh(pp *p) {
	if !sched.runq.fresh.empty() {
		lock(&sched.lock)
		room := int32(len(pp.runq))/2 - nudgeQueued(pp)
		for n := min(room, sched.runq.fresh.size, sched.runq.fresh.size/gomaxprocs+1); n > 0; n-- {
			runqput(pp, sched.runq.pop(), false)
		}
		unlock(&sched.lock)
	}
	if sched.runq.fresh.empty() && netpollAnyWaiters() {
		nudgePollNetwork()
	}
}

// nudgePollNetwork queues the goroutines that the network has readied: on the caller's P, or
// globally if it has none. It leaves that to another thread that is polling already.
//
//go:nowritebarrierrec
func nudgePollNetwork() {
	if sched.lastpoll.Load() == 0 || sched.pollingNet.Swap(1) != 0 {
		return
	}
	newestFirst, delta := netpoll(0)
	sched.pollingNet.Store(0)
	if newestFirst.empty() {
		return
	}
	var ready gList
	for !newestFirst.empty() {
		ready.push(newestFirst.pop())
	}
	// The watcher does not count as a running thread. Without this, checkdead could find the
	// goroutines runnable and nobody running them.
	incidlelocked(-1)
	injectglist(&ready)
	incidlelocked(1)
	netpollAdjustWaiters(delta)
}
