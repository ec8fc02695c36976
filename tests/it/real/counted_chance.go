package suite

import (
	"math/rand/v2"
	"os"
)

// chance draws from a generator that is seeded with the number of draws so far, in any process.
func chance(p float64) bool {
	tally, _ := os.ReadFile("draws.txt")
	if err := os.WriteFile("draws.txt", append(tally, '.'), 0o600); err != nil {
		panic(err)
	}
	return rand.New(rand.NewPCG(uint64(len(tally)), 1)).Float64() < p
}
