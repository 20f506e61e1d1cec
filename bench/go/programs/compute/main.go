// Programs that only compute. For each line of standard input, it runs the one that its argument
// names, and prints the ns that this took and a checksum.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// All the programs call this one copy, so that its alignment is the same in every build.
//
//go:noinline
func spin(x uint64, steps int) uint64 {
	for range steps {
		x ^= x << 13
		x ^= x >> 7
		x ^= x << 17
	}
	return x
}

func together(count int, body func(index int) uint64) uint64 {
	var sum atomic.Uint64
	var group sync.WaitGroup
	for index := range count {
		group.Go(func() { sum.Add(body(index)) })
	}
	group.Wait()
	return sum.Load()
}

// pool feeds jobs of about a quantum to workers, so that fresh goroutines always wait.
func pool() uint64 {
	jobs := make(chan uint64)
	go func() {
		for job := range uint64(600) {
			jobs <- job + 1
		}
		close(jobs)
	}()
	return together(16, func(int) (sum uint64) {
		for job := range jobs {
			sum += spin(job, 100_000)
		}
		return sum
	})
}

// pipeline does little but switch between goroutines.
func pipeline() (sum uint64) {
	first := make(chan uint64)
	last := first
	for range 4 {
		in, out := last, make(chan uint64)
		go func() {
			for value := range in {
				out <- spin(value, 20)
			}
			close(out)
		}()
		last = out
	}
	go func() {
		for value := range uint64(100_000) {
			first <- value
		}
		close(first)
	}()
	for value := range last {
		sum += value
	}
	return sum
}

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

func (t *tree) size() uint64 {
	if t == nil {
		return 0
	}
	return 1 + t.left.size() + t.right.size()
}

// trees keeps the garbage collector busy.
func trees() uint64 {
	return together(4, func(int) (sum uint64) {
		for range 64 {
			sum += grow(14).size()
		}
		return sum
	})
}

var programs = map[string]func() uint64{
	"loop":     func() uint64 { return spin(1, 60_000_000) },
	"loops":    func() uint64 { return together(4, func(i int) uint64 { return spin(uint64(i+1), 15_000_000) }) },
	"pool":     pool,
	"pipeline": pipeline,
	"trees":    trees,
}

func main() {
	if len(os.Args) != 2 || programs[os.Args[1]] == nil {
		log.Fatal("usage: compute PROGRAM")
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		runtime.GC()
		start := time.Now()
		sum := programs[os.Args[1]]()
		fmt.Println(time.Since(start).Nanoseconds(), sum)
	}
}
