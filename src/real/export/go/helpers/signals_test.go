package helpers

import (
	"fmt"
	"sync"
)

// signal wakes whoever is waiting at that moment, and is otherwise lost. Each key has its own.
type signal struct {
	channels sync.Map
}

// Next returns a channel that the next Notify closes.
func (s *signal) Next(key ...int) <-chan struct{} {
	next, _ := s.channels.LoadOrStore(fmt.Sprint(key), make(chan struct{}))
	return next.(chan struct{})
}

func (s *signal) Notify(key ...int) {
	if next, ok := s.channels.LoadAndDelete(fmt.Sprint(key)); ok {
		close(next.(chan struct{}))
	}
}
