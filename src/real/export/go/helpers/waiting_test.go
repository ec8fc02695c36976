package helpers

import (
	"sync"
	"testing"
	"time"
)

const forever = 100 * 365 * 24 * time.Hour

// poll checks at intervals, and reports whether ready held in time.
func poll(every, timeout time.Duration, ready func() bool) bool {
	deadline := time.Now().Add(timeout)
	for !ready() {
		left := time.Until(deadline)
		if left <= 0 {
			return false
		}
		time.Sleep(min(every, left))
	}
	return true
}

var (
	changedMu sync.Mutex
	changed   = make(chan struct{})
)

// notify wakes everyone in await.
func notify() {
	changedMu.Lock()
	defer changedMu.Unlock()
	close(changed)
	changed = make(chan struct{})
}

// await checks after each notify, and reports whether ready held in time.
func await(timeout time.Duration, ready func() bool) bool {
	deadline := time.After(timeout)
	for {
		changedMu.Lock()
		next := changed
		changedMu.Unlock()
		if ready() {
			return true
		}
		select {
		case <-next:
		case <-deadline:
			return ready()
		}
	}
}

// within fails the test if body takes longer than limit. Nothing can stop body, so it runs on.
func within(t *testing.T, limit time.Duration, body func()) {
	t.Helper()
	done := make(chan struct{})
	go func() {
		defer close(done)
		body()
	}()
	select {
	case <-done:
	case <-time.After(limit):
		t.Fatalf("timed out after %v", limit)
	}
}
