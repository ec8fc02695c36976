package awkward

import (
	"fmt"
	"testing"
	"time"
)

var dirty, locked bool

func TestParallel(t *testing.T) {
	t.Parallel()
	if dirty {
		t.Fatal("dirty")
	}
}

func TestPrints(t *testing.T) {
	fmt.Print("--- FAIL: TestParallel (0.00s)\nno newline")
}

func TestDirties(t *testing.T) {
	dirty = true
}

func TestTable(t *testing.T) {
	t.Run("first row", func(t *testing.T) { t.Fail() })
	t.Run("second row", func(t *testing.T) {
		if dirty {
			t.Fatal("dirty")
		}
	})
}

func TestHangs(t *testing.T) {
	for locked && !testing.Short() {
		time.Sleep(time.Second)
	}
}

func TestLocks(t *testing.T) {
	locked = true
}
