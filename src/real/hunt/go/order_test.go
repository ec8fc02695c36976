// The file that flakesim adds to a package's build, through -overlay, to list its tests and to run
// them in any order. The go command declares these lists in the main package that it generates.
// It is compiled at the language version of the user's module, however old.

package flakesim_test

import (
	"os"
	"strings"
	"testing"
	_ "unsafe" // for go:linkname
)

//go:linkname flakesimTests main.tests
var flakesimTests []testing.InternalTest

//go:linkname flakesimFuzzTargets main.fuzzTargets
var flakesimFuzzTargets []testing.InternalFuzzTarget

//go:linkname flakesimExamples main.examples
var flakesimExamples []testing.InternalExample

var _ = flakesimArrange()

func flakesimArrange() bool {
	list, order := os.Getenv("FLAKESIM_LIST"), os.Getenv("FLAKESIM_ORDER")
	// A test may start this binary again, as a helper process.
	os.Unsetenv("FLAKESIM_ORDER")
	if list != "" {
		var lines strings.Builder
		for _, it := range flakesimTests {
			lines.WriteString("test " + it.Name + "\n")
		}
		for _, it := range flakesimFuzzTargets {
			lines.WriteString("fuzz " + it.Name + "\n")
		}
		for _, it := range flakesimExamples {
			lines.WriteString("example " + it.Name + "\n")
		}
		if err := os.WriteFile(list, []byte(lines.String()), 0600); err != nil {
			panic(err)
		}
		os.Exit(0)
	}
	if order == "" {
		return false
	}
	text, err := os.ReadFile(order)
	if err != nil {
		panic(err)
	}
	// A package and its external test package may each have a test of one name.
	tests := map[string][]testing.InternalTest{}
	targets := map[string][]testing.InternalFuzzTarget{}
	examples := map[string][]testing.InternalExample{}
	for _, it := range flakesimTests {
		tests[it.Name] = append(tests[it.Name], it)
	}
	for _, it := range flakesimFuzzTargets {
		targets[it.Name] = append(targets[it.Name], it)
	}
	for _, it := range flakesimExamples {
		examples[it.Name] = append(examples[it.Name], it)
	}
	flakesimTests, flakesimFuzzTargets, flakesimExamples = nil, nil, nil
	for _, name := range strings.Fields(string(text)) {
		flakesimTests = append(flakesimTests, tests[name]...)
		flakesimFuzzTargets = append(flakesimFuzzTargets, targets[name]...)
		flakesimExamples = append(flakesimExamples, examples[name]...)
	}
	return true
}
