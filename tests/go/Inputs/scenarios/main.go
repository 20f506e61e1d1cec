// Situations that Go's own scheduler handles slowly, and ones that nudge must not make worse.
// The argument names one. None needs a quiet machine: they try until they have a good spell.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const streak = 20

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func eventually(what string, holds func() bool) {
	for start, tries := time.Now(), 1; !holds(); tries++ {
		if time.Since(start) > time.Minute && tries > 20 {
			log.Fatal("it never happened that ", what)
		}
	}
}

// listen returns a function that sends a datagram. A goroutine calls heard for each.
func listen(heard func()) (send func()) {
	server := must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	client := must(net.Dial("udp", server.LocalAddr().String()))
	go func() {
		for buffer := make([]byte, 1); ; heard() {
			must(server.Read(buffer))
		}
	}()
	return func() { must(client.Write([]byte{0})) }
}

var served atomic.Bool

func serve() { served.Store(true) }

// spin makes no call, so only a signal can stop it.
func spin() {
	for !served.Load() {
	}
}

func spinWithCalls() {
	for !served.Load() {
		_ = fmt.Sprint()
	}
}

// rounds times a streak of events, each of which is caused and then waited for.
func rounds(cause, wait func()) time.Duration {
	start := time.Now()
	for range streak {
		served.Store(false)
		cause()
		wait()
	}
	return time.Since(start)
}

// Go's own scheduler takes at least 10 ms a round.
func prompt(cause, wait func()) {
	eventually("events were served promptly", func() bool {
		return rounds(cause, wait) < streak*5*time.Millisecond
	})
}

func wake() {
	signal := make(chan struct{}, 1)
	go func() {
		for range signal {
			serve()
		}
	}()
	prompt(func() { signal <- struct{}{} }, spin)
}

// Two Ps, with more spinners than that.
func crowd() {
	runtime.GOMAXPROCS(2)
	for range 4 {
		go func() {
			for {
			}
		}()
	}
	heard := make(chan struct{})
	send := listen(func() { heard <- struct{}{} })
	prompt(func() { time.AfterFunc(300*time.Microsecond, send) }, func() { <-heard })
}

// A sandbox may forbid any further descriptor.
func sandbox() {
	send := listen(serve)
	must(0, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{}))
	prompt(send, spin)
}

// The tracer and the profiler stop and signal every thread, the watcher included.
func traced() {
	must(0, trace.Start(io.Discard))
	defer trace.Stop()
	must(0, pprof.StartCPUProfile(io.Discard))
	defer pprof.StopCPUProfile()
	stress()
}

// With a quantum of 8 ms, each round takes half of that at the least.
func longQuantum() {
	if took := rounds(listen(serve), spin); took < streak*2*time.Millisecond {
		log.Fatal("the rounds took only ", took)
	}
}

// While one of several spinners waits for its datagram to be heard, none of the others runs.
func order() {
	var overtaken, awaited atomic.Bool
	for range 4 {
		go func() {
			for {
				if awaited.Load() {
					overtaken.Store(true)
				}
			}
		}()
	}
	send := listen(func() {
		awaited.Store(false)
		serve()
	})
	eventually("the network went before preempted goroutines", func() bool {
		clean := 0
		for range streak {
			served.Store(false)
			overtaken.Store(false)
			awaited.Store(true)
			send()
			spin()
			if !overtaken.Load() {
				clean++
			}
		}
		// A spinner's turn to avoid starvation may fall in a round.
		return clean >= streak-2
	})
}

// Fresh goroutines never run out, and the preempted ones finish all the same.
func starvation() {
	for range 50 {
		heard := make(chan struct{})
		send := listen(func() { heard <- struct{}{} })
		go func() {
			for {
				send()
				<-heard
			}
		}()
	}
	// The second go statement moves the first goroutine from runnext into the P's queue.
	var respawn func()
	respawn = func() {
		go respawn()
		go func() {}()
	}
	respawn()
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			for range 10 {
				spinFor(time.Millisecond)
				runtime.Gosched()
			}
		})
	}
	group.Wait()
}

// undisturbed waits until threads have slept at most limit times during a call of pass.
func undisturbed(limit int64, pass func(time.Duration)) {
	sleeps := func() int64 {
		var usage syscall.Rusage
		must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return usage.Nvcsw
	}
	rounds(listen(serve), spin)
	time.AfterFunc(time.Hour, serve)
	eventually("the program was left alone", func() bool {
		before := sleeps()
		pass(200 * time.Millisecond)
		return sleeps()-before <= limit
	})
}

func spinFor(length time.Duration) {
	for start := time.Now(); time.Since(start) < length; {
	}
}

// stress mixes every cause of preemption with garbage collection and changes of GOMAXPROCS.
func stress() {
	const workers, steps = 12, 200
	var lock sync.Mutex
	var total int
	var group sync.WaitGroup
	for worker := range workers {
		heard := make(chan []int, 1)
		send := listen(func() { heard <- make([]int, 500) })
		group.Go(func() {
			if worker == 0 {
				runtime.LockOSThread()
			}
			for step := range steps {
				send()
				size := len(<-heard)
				lock.Lock()
				before := total
				spinFor(10 * time.Microsecond)
				total = before + size
				lock.Unlock()
				switch (step + worker) % 50 {
				case 0:
					runtime.GOMAXPROCS(1 + (step/50+worker)%4)
				case 1:
					syscall.Nanosleep(&syscall.Timespec{Nsec: 500_000}, nil)
				case 2:
					time.Sleep(100 * time.Microsecond)
				}
			}
		})
	}
	group.Wait()
	if total != workers*steps*500 {
		log.Fatal("the total is ", total)
	}
}

var scenarios = map[string]func(){
	"network": func() { prompt(listen(serve), spin) },
	"calls":   func() { prompt(listen(serve), spinWithCalls) },
	"timer":   func() { prompt(func() { time.AfterFunc(300*time.Microsecond, serve) }, spin) },
	"wake":    wake,
	"crowd":   crowd,
	"quantum": longQuantum,
	"order":   order,
	"starve":  starvation,
	"stress":  stress,
	"sandbox": sandbox,
	"traced":  traced,
	"idle":    func() { undisturbed(10, time.Sleep) },
	// A look at every quantum would be 1,000 sleeps. sysmon accounts for 20.
	"alone":    func() { undisturbed(100, spinFor) },
	"deadlock": func() { select {} },
}

func main() {
	runtime.GOMAXPROCS(1)
	scenarios[os.Args[1]]()
	fmt.Println(os.Args[1], "passed")
}
