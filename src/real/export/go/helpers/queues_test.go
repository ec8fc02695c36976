package helpers

import (
	"maps"
	"sync"
)

// unbounded is the capacity of a queue that has none: the most items that the lab allows.
const unbounded = 1_000_000

func newQueue[T any](capacity int, start ...T) chan T {
	queue := make(chan T, capacity)
	refill(queue, start...)
	return queue
}

// refill replaces what a queue holds.
func refill[T any](queue chan T, start ...T) {
	queuesMu.Lock()
	defer queuesMu.Unlock()
	drain(queue)
	for _, item := range start {
		select {
		case queue <- item:
		default:
		}
	}
}

var queuesMu sync.Mutex

// push sends to an unbounded queue, but not while items has it emptied.
func push[T any](queue chan T, item T) {
	queuesMu.Lock()
	defer queuesMu.Unlock()
	queue <- item
}

// items lists what an unbounded queue holds. A channel shows its items only by giving them up.
func items[T any](queue chan T) []T {
	queuesMu.Lock()
	defer queuesMu.Unlock()
	all := drain(queue)
	for _, item := range all {
		queue <- item
	}
	return all
}

func drain[T any](queue chan T) (all []T) {
	for range len(queue) {
		select {
		case item := <-queue:
			all = append(all, item)
		default:
		}
	}
	return all
}

func equalInAnyOrder[T comparable](a, b []T) bool {
	return maps.Equal(tally(a), tally(b))
}

func tally[T comparable](list []T) map[T]int {
	counts := map[T]int{}
	for _, item := range list {
		counts[item]++
	}
	return counts
}
