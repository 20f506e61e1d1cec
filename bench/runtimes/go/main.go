// The jobs of ../../README.md on goroutines.
package main

import (
	"encoding/binary"
	"fmt"
	"log"
	"net"
	"os"
	"runtime"
	"strconv"
	"sync"
	"time"
)

func spin(amount uint64) uint64 {
	x := uint64(1)
	for step := uint64(0); step < amount; step++ {
		x ^= x << 13
		x ^= x >> 7
		x ^= x << 17
	}
	return x
}

func together(count int, body func(index int)) {
	var group sync.WaitGroup
	group.Add(count)
	for index := 0; index < count; index++ {
		go func(index int) {
			body(index)
			group.Done()
		}(index)
	}
	group.Wait()
}

func yield(count int) {
	together(2, func(int) {
		for done := 0; done < count/2; done++ {
			runtime.Gosched()
		}
	})
}

func spawn(count int) {
	var group sync.WaitGroup
	finish := group.Done
	for done := 0; done < count; done++ {
		group.Add(1)
		go finish()
		group.Wait()
	}
}

func handoff(count int) {
	changed := sync.NewCond(new(sync.Mutex))
	turn := 0
	together(2, func(me int) {
		changed.L.Lock()
		defer changed.L.Unlock()
		for done := 0; done < count/2; done++ {
			for turn != me {
				changed.Wait()
			}
			turn = 1 - me
			changed.Signal()
		}
	})
}

func compute(count int) {
	const tasks = 64
	together(tasks, func(int) {
		if spin(uint64(count/tasks)) == 0 {
			log.Fatal("the chain reached zero")
		}
	})
}

func live(count int) {
	var started sync.WaitGroup
	never := make(chan struct{})
	started.Add(count)
	for index := 0; index < count; index++ {
		go func() {
			started.Done()
			<-never
		}()
	}
	started.Wait()
	fmt.Println("ready")
	time.Sleep(time.Hour)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func serveRequests(int) {
	socket := must(net.FilePacketConn(os.Stdin)).(*net.UDPConn)
	fmt.Println("ready")
	for {
		request := make([]byte, 24)
		_, client, err := socket.ReadFromUDPAddrPort(request)
		if err != nil {
			log.Fatal(err)
		}
		go func() {
			order := binary.LittleEndian
			order.PutUint64(request[16:], spin(order.Uint64(request[8:])))
			must(socket.WriteToUDPAddrPort(request, client))
		}()
	}
}

func echo(connection net.Conn) {
	defer connection.Close()
	buffer := make([]byte, 4096)
	for {
		size, err := connection.Read(buffer)
		if err == nil {
			_, err = connection.Write(buffer[:size])
		}
		if err != nil {
			return
		}
	}
}

func serveEcho(int) {
	listener := must(net.FileListener(os.Stdin))
	fmt.Println("ready")
	for {
		go echo(must(listener.Accept()))
	}
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: go JOB COUNT")
	}
	name, count := os.Args[1], must(strconv.Atoi(os.Args[2]))
	timed := map[string]func(int){"yield": yield, "spawn": spawn, "handoff": handoff, "compute": compute}
	endless := map[string]func(int){"live": live, "requests": serveRequests, "echo": serveEcho}
	if job, found := timed[name]; found {
		job(count / 10)
		start := time.Now()
		job(count)
		fmt.Println(float64(time.Since(start)) / float64(count))
	} else if job, found := endless[name]; found {
		job(count)
	} else {
		log.Fatalf("there is no job %q", name)
	}
}
