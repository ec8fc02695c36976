package helpers

import (
	"sync"
	"time"
)

// guarded is a value that goroutines may share.
type guarded[T comparable] struct {
	mu             sync.Mutex
	value, initial T
	owner          sync.RWMutex
}

func newGuarded[T comparable](initial T) *guarded[T] {
	return &guarded[T]{value: initial, initial: initial}
}

func (g *guarded[T]) Load() (value T) {
	locked(&g.mu, func() { value = g.value })
	return value
}

func (g *guarded[T]) Update(change func(T) T) {
	locked(&g.mu, func() { g.value = change(g.value) })
}

func (g *guarded[T]) Store(value T) {
	g.Update(func(T) T { return value })
}

func (g *guarded[T]) Reset() {
	g.Store(g.initial)
}

// Mutex is for those who need the value to themselves for a while.
func (g *guarded[T]) Mutex() *sync.RWMutex {
	return &g.owner
}

// table has a value for every integer key.
type table[T comparable] struct {
	cells   sync.Map
	initial T
}

func newTable[T comparable](initial T) *table[T] {
	return &table[T]{initial: initial}
}

func (t *table[T]) At(key int) *guarded[T] {
	cell, _ := t.cells.LoadOrStore(key, newGuarded(t.initial))
	return cell.(*guarded[T])
}

func (t *table[T]) Reset() {
	t.each((*guarded[T]).Reset)
}

// Count tells how many keys differ from the initial value.
func (t *table[T]) Count() (n int) {
	t.each(func(cell *guarded[T]) {
		if cell.Load() != t.initial {
			n++
		}
	})
	return n
}

func (t *table[T]) each(visit func(*guarded[T])) {
	t.cells.Range(func(_, cell any) bool {
		visit(cell.(*guarded[T]))
		return true
	})
}

func add[T int | float64 | time.Duration](cell interface{ Update(func(T) T) }, amount T) {
	cell.Update(func(old T) T { return old + amount })
}

func locked(mu sync.Locker, body func()) {
	mu.Lock()
	defer mu.Unlock()
	body()
}

// hold locks mu, and returns a function that unlocks it once, however often it is called.
func hold(mu sync.Locker) func() {
	mu.Lock()
	return sync.OnceFunc(mu.Unlock)
}
