// What the watcher needs of Linux.

package runtime

import (
	"internal/runtime/syscall/linux"
	"unsafe"
)

// The watcher's timer is two of the kernel's, which take turns.
// Putting off a single timer reprograms the hardware twice, which is slow in a virtual machine.
// Setting a later timer and then stopping the earlier one does so once.
var nudgeTimers = [2]uintptr{^uintptr(0), ^uintptr(0)}
var nudgeCurrentTimer int

// The watcher's set for select. poll would fail in a program that lowers RLIMIT_NOFILE to nothing.
var nudgeSleepSet []uint64

func nudgeCheck(what string, errno uintptr) {
	if errno != 0 {
		print("nudge: ", what, " failed with errno ", errno, "\n")
		throw("nudge: the preemption timer does not work")
	}
}

func nudgeOpenTimer() {
	const clockMonotonic = 1
	for i := range nudgeTimers {
		fd, _, errno := linux.Syscall6(nudgeSysTimerfdCreate, clockMonotonic, _O_CLOEXEC, 0, 0, 0, 0)
		nudgeCheck("timerfd_create", errno)
		nudgeTimers[i] = fd
	}
	nudgeSleepSet = make([]uint64, max(nudgeTimers[0], nudgeTimers[1], uintptr(epfd))/64+1)
}

func nudgeIsTimer(fd uintptr) bool {
	return fd == nudgeTimers[0] || fd == nudgeTimers[1]
}

// nudgeSetTimer makes the timer fire in ns, or never for 0. It also forgets any earlier firing.
// The caller holds nudge.lock.
func nudgeSetTimer(ns int64) {
	old := nudgeTimers[nudgeCurrentTimer]
	if ns != 0 {
		nudgeCurrentTimer ^= 1
		nudgeSetTimerfd(nudgeTimers[nudgeCurrentTimer], ns)
	}
	nudgeSetTimerfd(old, 0)
}

func nudgeSetTimerfd(fd uintptr, ns int64) {
	var spec itimerspec
	spec.it_value.setNsec(ns)
	_, _, errno := linux.Syscall6(nudgeSysTimerfdSettime, fd, 0, uintptr(unsafe.Pointer(&spec)), 0, 0, 0)
	nudgeCheck("timerfd_settime", errno)
}

// nudgeSleep waits for the timer and, if asked to, for the network. It takes no event from the
// poller, and reports whether there is one.
func nudgeSleep(listen bool) bool {
	set := nudgeSleepSet
	clear(set)
	for _, fd := range nudgeTimers {
		set[fd/64] |= 1 << (fd % 64)
	}
	if listen {
		set[epfd/64] |= 1 << (epfd % 64)
	}
	_, _, errno := linux.Syscall6(nudgeSysPselect, uintptr(len(set))*64,
		uintptr(unsafe.Pointer(&set[0])), 0, 0, 0, 0)
	if errno == _EINTR {
		return false
	}
	nudgeCheck("pselect6", errno)
	return set[epfd/64]&(1<<(epfd%64)) != 0
}

// nudgeDropStaleBreak clears a netpollBreak that came after its thread had left the poller. Only a
// blocking poll would clear it otherwise, and until then the poller would always look ready.
func nudgeDropStaleBreak() {
	if netpollWakeSig.Load() == 0 || sched.lastpoll.Load() == 0 {
		return
	}
	var count uint64
	if read(int32(netpollEventFd), noescape(unsafe.Pointer(&count)), int32(unsafe.Sizeof(count))) > 0 {
		netpollWakeSig.Store(0)
		// A thread may have entered the poller meanwhile, and the break be meant for it.
		if sched.lastpoll.Load() == 0 {
			netpollBreak()
		}
	}
}

// nudgeShortenSlice asks for the shortest time slice for the calling thread. Since Linux 6.12 that
// lets it run as soon as it wakes, on a core that a goroutine is using. It needs no privilege, and
// older kernels ignore it. A thread that has been given a priority of its own is left as it is.
func nudgeShortenSlice() {
	const (
		schedOther  = 0
		resetOnFork = 1 // Threads that this one starts get the usual slice.
	)
	var attr struct {
		size, policy              uint32
		flags                     uint64
		nice                      int32
		priority                  uint32
		runtime, deadline, period uint64
	}
	_, _, errno := linux.Syscall6(nudgeSysSchedGetattr, 0, uintptr(unsafe.Pointer(&attr)),
		unsafe.Sizeof(attr), 0, 0, 0)
	if errno == 0 && attr.policy == schedOther && attr.nice >= 0 {
		attr.flags, attr.runtime = resetOnFork, 100e3
		linux.Syscall6(nudgeSysSchedSetattr, 0, uintptr(unsafe.Pointer(&attr)), 0, 0, 0, 0)
	}
}
