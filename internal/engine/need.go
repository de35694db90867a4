package engine

import (
	"fmt"
	"reflect"
)

// A need is what an item must have before it starts: its key to itself (keys.go),
// and room in memory (memory.go). It is found off the lock, since users' code gives it.
type need struct {
	key   uint64 // a hash: two keys that collide only wait for each other
	bytes int64
}

// maxBytes is more than any memory, and keeps sums of sizes from overflowing.
const maxBytes = 1 << 48

// A needy body knows its items' needs. All bodies of a call with keys or sizes are needy.
type needy interface {
	body
	need(i int) need
}

func (s span) need(i int) need {
	b, _ := s.body.(needy)
	return b.need(i)
}

// CheckItems returns an error if an option was made for items other than T.
func CheckItems[T any](s *Settings) error {
	mismatch := func(option string, f any) error {
		return fmt.Errorf("%s is for items of type %v, and these are %v", option, reflect.TypeOf(f).In(0), reflect.TypeFor[T]())
	}
	if _, ok := s.Key.(func(T) uint64); !ok && s.Key != nil {
		return mismatch("WithKey", s.Key)
	}
	if _, ok := s.Size.(func(T) int64); !ok && s.Size != nil {
		return mismatch("WithSize", s.Size)
	}
	return nil
}

// needOf returns the function that gives an item's need, or nil if items have none.
func needOf[T any](s *Settings) func(T) need {
	if s.Key == nil && s.Size == nil {
		return nil
	}
	key, _ := s.Key.(func(T) uint64)
	size, _ := s.Size.(func(T) int64)
	return func(item T) (n need) {
		if key != nil {
			n.key = key(item)
		}
		if size != nil {
			n.bytes = max(0, min(size(item), maxBytes))
		}
		return n
	}
}

// withNeeds returns the body of a loop, made needy if its items have needs.
func withNeeds[T any](s *Settings, items []T, b body) body {
	of := needOf[T](s)
	if of == nil {
		return b
	}
	defer func() {
		if v := recover(); v != nil {
			panic(s.WrapPanic(v))
		}
	}()
	needs := make([]need, len(items))
	for i, item := range items {
		needs[i] = of(item)
	}
	return &needyLoop{b, needs}
}

type needyLoop struct {
	body
	needs []need
}

func (l *needyLoop) need(i int) need { return l.needs[i] }
