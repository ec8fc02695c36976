package helpers

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// taskGroup is a sync.WaitGroup whose goroutines can also be stopped and counted.
type taskGroup struct {
	done sync.WaitGroup
	live atomic.Int64
	stop chan struct{}
}

func newTaskGroup() *taskGroup {
	return &taskGroup{stop: make(chan struct{})}
}

func (g *taskGroup) Add(n int) {
	g.live.Add(int64(n))
	g.done.Add(n)
}

func (g *taskGroup) Done() {
	g.Add(-1)
}

func (g *taskGroup) Wait() {
	g.done.Wait()
}

// Sleep ends the calling goroutine if the group is cancelled meanwhile.
func (g *taskGroup) Sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-g.stop:
		runtime.Goexit()
	}
}

func (g *taskGroup) Cancel() {
	close(g.stop)
	g.Wait()
	g.stop = make(chan struct{})
}

// FailOnLeak fails the test if one of its goroutines outlives it.
func (g *taskGroup) FailOnLeak(t *testing.T) {
	t.Cleanup(func() {
		runtime.Gosched()
		if n := g.live.Load(); n > 0 {
			t.Errorf("%d goroutines outlive the test", n)
		}
	})
}
