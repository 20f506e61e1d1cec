// Echoes the datagrams of the socket that is standard input, beside a goroutine that spins.
// It spins only while datagrams come, so that it is idle while another server is measured.
package main

import (
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"time"

	"nudge/bench/programs/internal/must"
)

const patience = 100 * time.Millisecond

func main() {
	socket := must.Have(net.FilePacketConn(os.Stdin)).(*net.UDPConn)
	var spinning atomic.Bool
	stop := time.AfterFunc(patience, func() { spinning.Store(false) })
	fmt.Println("ready")
	for buffer := make([]byte, 2048); ; {
		size, client, err := socket.ReadFromUDPAddrPort(buffer)
		must.Succeed(err)
		must.Have(socket.WriteToUDPAddrPort(buffer[:size], client))
		stop.Reset(patience)
		if !spinning.Swap(true) {
			go func() {
				// There is no call here, so only a signal can preempt it.
				for spinning.Load() {
				}
			}()
		}
	}
}
