package helpers

import (
	"math"
	"math/rand/v2"
	"time"
)

// between includes both ends.
func between(low, high int) int {
	return low + rand.IntN(high-low+1)
}

func pick[T any](options ...T) T {
	return options[rand.IntN(len(options))]
}

func chance(p float64) bool {
	return rand.Float64() < p
}

func uniform[T float64 | time.Duration](low, high T) T {
	return low + T(rand.Float64()*float64(high-low))
}

// normal is cut off at zero.
func normal[T float64 | time.Duration](mean, deviation T) T {
	return max(0, mean+T(rand.NormFloat64()*float64(deviation)))
}

func lognormal[T float64 | time.Duration](median T, sigma float64) T {
	return T(float64(median) * math.Exp(sigma*rand.NormFloat64()))
}

func exponential[T float64 | time.Duration](mean T) T {
	return T(float64(mean) * rand.ExpFloat64())
}

func pareto[T float64 | time.Duration](minimum T, alpha float64) T {
	return T(float64(minimum) * math.Exp(rand.ExpFloat64()/alpha))
}
