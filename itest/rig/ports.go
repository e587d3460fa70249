package rig

import (
	"fmt"
	"net"
	"os"
	"sync"
	"testing"
)

// Tests take ports from blocks below the range that the kernel gives out, so no client takes one meanwhile.
const firstPort, portsInBlock, portBlocks = 10_000, 200, 110

var ports struct {
	sync.Mutex
	// claim listens on the block's first port for as long as this process lives, so that no other test takes the block.
	claim net.Listener
	used  int
}

func listen(port int) (net.Listener, error) { return net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)) }

// FreeAddr returns a loopback address that a process can listen on across restarts.
func FreeAddr(t testing.TB) string {
	t.Helper()
	ports.Lock()
	defer ports.Unlock()
	for i := 0; ports.claim == nil; i++ {
		if i == portBlocks {
			t.Fatal("no free block of ports")
		}
		ports.claim, _ = listen(firstPort + (os.Getpid()+i)%portBlocks*portsInBlock) // It is nil if the block is taken.
	}
	first := ports.claim.Addr().(*net.TCPAddr).Port
	for range portsInBlock {
		ports.used++
		if listener, err := listen(first + ports.used%portsInBlock); err == nil && listener.Close() == nil {
			return listener.Addr().String()
		}
	}
	t.Fatal("no free port")
	return ""
}
