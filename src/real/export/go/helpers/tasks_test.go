package helpers

import (
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
)

// taskGroup holds goroutines that can be waited for, stopped and counted, also by name.
type taskGroup struct {
	mu   sync.Mutex
	live []*task
}

type task struct {
	group      *taskGroup
	name       string
	stop, done chan struct{}
	stopOnce   sync.Once
}

func newTaskGroup() *taskGroup {
	return &taskGroup{}
}

// Start registers a goroutine, which must call Done.
func (g *taskGroup) Start(name string) *task {
	g.mu.Lock()
	defer g.mu.Unlock()
	started := &task{group: g, name: name, stop: make(chan struct{}), done: make(chan struct{})}
	g.live = append(g.live, started)
	return started
}

// Wait waits for the tasks with these names, or with none for all.
func (g *taskGroup) Wait(names ...string) {
	(&task{group: g}).Wait(names...)
}

// Cancel stops the tasks with these names, or with none all.
func (g *taskGroup) Cancel(names ...string) {
	(&task{group: g}).Cancel(names...)
}

// FailOnLeak fails the test if one of its goroutines outlives it.
func (g *taskGroup) FailOnLeak(t *testing.T) {
	t.Cleanup(func() {
		runtime.Gosched()
		if n := len((&task{group: g}).others(nil)); n > 0 {
			t.Errorf("%d goroutines outlive the test", n)
		}
	})
}

func (t *task) Done() {
	t.group.mu.Lock()
	defer t.group.mu.Unlock()
	t.group.live = slices.DeleteFunc(t.group.live, func(other *task) bool { return other == t })
	close(t.done)
}

// Sleep ends the calling goroutine if it is cancelled meanwhile.
func (t *task) Sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-t.stop:
		runtime.Goexit()
	}
}

// Wait is as the group's, but leaves out t itself.
func (t *task) Wait(names ...string) {
	for left := t.others(names); len(left) > 0; left = t.others(names) {
		select {
		case <-left[0].done:
		case <-t.stop:
			runtime.Goexit()
		}
	}
}

// Cancel is as the group's, but leaves out t itself.
func (t *task) Cancel(names ...string) {
	others := t.others(names)
	for _, other := range others {
		other.stopOnce.Do(func() { close(other.stop) })
	}
	for _, other := range others {
		select {
		case <-other.done:
		case <-t.stop:
			runtime.Goexit()
		}
	}
}

func (t *task) others(names []string) []*task {
	t.group.mu.Lock()
	defer t.group.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.group.live), func(other *task) bool {
		return other == t || len(names) > 0 && !slices.Contains(names, other.name)
	})
}
