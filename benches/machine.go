// Measures how late Go's timers fire on this machine, and how long its scheduler lets a
// goroutine keep a core. It prints both as flakesim's flags. Run it on an idle machine:
//
//	go run benches/machine.go
package main

import (
	"fmt"
	"log"
	"math/rand"
	"os"
	"os/exec"
	"runtime"
	"sort"
	"strings"
	"sync/atomic"
	"time"
)

const samples = 200

func timerDelay() time.Duration {
	asked := time.Millisecond + time.Duration(rand.Int63n(int64(9*time.Millisecond)))
	start := time.Now()
	time.Sleep(asked)
	return time.Since(start) - asked
}

// firstSlice computes until another goroutine gets the one core.
func firstSlice() time.Duration {
	runtime.GOMAXPROCS(1)
	var interrupted atomic.Bool
	start := time.Now()
	go interrupted.Store(true)
	for !interrupted.Load() {
	}
	return time.Since(start)
}

// timeSlice takes a fresh process, as a test does: Go's monitor looks less often as a process ages.
func timeSlice() time.Duration {
	output, err := exec.Command(os.Args[0], "slice").Output()
	if err != nil {
		log.Fatal(err)
	}
	slice, err := time.ParseDuration(string(output))
	if err != nil {
		log.Fatal(err)
	}
	return slice
}

// draw is an expression that picks among the medians of ten equal shares of the measurements.
func draw(measure func() time.Duration) string {
	all := make([]time.Duration, samples)
	for i := range all {
		all[i] = measure()
	}
	sort.Slice(all, func(i, j int) bool { return all[i] < all[j] })
	var values []string
	for i := samples / 20; i < samples; i += samples / 10 {
		values = append(values, fmt.Sprintf("%dus", all[i].Microseconds()))
	}
	return "pick(" + strings.Join(values, ", ") + ")"
}

func main() {
	if len(os.Args) > 1 {
		fmt.Print(firstSlice())
		return
	}
	fmt.Printf("--set 'runner.timer_delay=%s'\n", draw(timerDelay))
	fmt.Printf("--set 'runner.time_slice=%s'\n", draw(timeSlice))
}
