package helpers

import "time"

// compute keeps a core busy for d. Time spent waiting for a core does not count.
func compute(d time.Duration) {
	for last := time.Now(); d > 0; {
		now := time.Now()
		if step := now.Sub(last); step < 100*time.Microsecond {
			d -= step
		}
		last = now
	}
}
