package server

import (
	"net"
	"sync"
	"testing"
	"testing/synctest"
)

func TestWhatWasReadAheadDoesNotWaitForMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		socket, client := net.Pipe()
		w := &wire{socket: socket}
		var tasks sync.WaitGroup
		defer tasks.Wait()
		defer client.Close()
		w.readAhead(&tasks, func() {})
		if _, err := client.Write([]byte("request")); err != nil {
			t.Fatal(err)
		}
		tasks.Wait()
		w.readAhead(&tasks, func() {})
		synctest.Wait() // until that read waits for a client that has no more to say

		got := make([]byte, 16)
		if n, err := w.Read(got); err != nil || string(got[:n]) != "request" {
			t.Errorf("read %q, %v", got[:n], err)
		}
	})
}
