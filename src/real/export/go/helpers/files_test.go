package helpers

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// file is a value, or a table of values, that all packages of one `go test` share.
type file[T comparable] struct {
	path    string
	initial T
}

// newFile uses the go command's work folder, which is new for each run.
func newFile[T comparable](name string, initial T) file[T] {
	work := filepath.Dir(filepath.Dir(must(os.Executable())))
	return file[T]{filepath.Join(work, "shared-"+name), initial}
}

func (f file[T]) At(key int) file[T] {
	return file[T]{fmt.Sprint(f.path, ".", key), f.initial}
}

func (f file[T]) Load() T {
	value := f.initial
	if text, err := os.ReadFile(f.path); err == nil {
		must(0, json.Unmarshal(text, &value))
	}
	return value
}

func (f file[T]) Store(value T) {
	draft := must(os.CreateTemp(filepath.Dir(f.path), "draft"))
	must(draft.Write(must(json.Marshal(value))))
	must(0, draft.Close())
	must(0, os.Rename(draft.Name(), f.path))
}

func (f file[T]) Update(change func(T) T) {
	f.Store(change(f.Load()))
}

func (f file[T]) Reset() {
	for _, path := range append(f.keys(), f.path) {
		os.Remove(path)
	}
}

// Count tells how many keys differ from the initial value.
func (f file[T]) Count() (n int) {
	for _, path := range f.keys() {
		if (file[T]{path, f.initial}).Load() != f.initial {
			n++
		}
	}
	return n
}

func (f file[T]) keys() []string {
	return must(filepath.Glob(f.path + ".*"))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
