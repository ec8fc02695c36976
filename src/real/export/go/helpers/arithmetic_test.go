package helpers

import (
	"math"
	"time"
)

func scale(d time.Duration, factor float64) time.Duration {
	return time.Duration(math.Round(float64(d) * factor))
}

// mod is a remainder that is never negative.
func mod[T int | time.Duration](a, b T) T {
	r := a % b
	if r < 0 {
		r += max(b, -b)
	}
	return r
}

func realMod(a, b float64) float64 {
	r := math.Mod(a, b)
	if r < 0 {
		r += math.Abs(b)
	}
	return r
}
