package fifo

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func values(l *Queue[int]) []int {
	var vs []int
	for p := l.First(); p != nil; p = p.Next() {
		vs = append(vs, p.Value)
	}
	return vs
}

func TestAgreesWithSlice(t *testing.T) {
	var (
		l     Queue[int]
		nodes [6]Node[int]
		want  []int
	)
	rng := rand.New(rand.NewPCG(1, 1))
	for step := range 10_000 {
		i := rng.IntN(len(nodes))
		p := &nodes[i]
		at := slices.Index(want, i)
		if p.Queued() != (at >= 0) {
			t.Fatalf("step %d: node %d: Queued() = %v in %v", step, i, p.Queued(), want)
		}
		if at >= 0 {
			l.Remove(p)
			want = slices.Delete(want, at, at+1)
		} else {
			p.Value = i
			l.Push(p)
			want = append(want, i)
		}
		if got := values(&l); !slices.Equal(got, want) || l.Len() != len(want) {
			t.Fatalf("step %d: got %v with Len %d, want %v", step, got, l.Len(), want)
		}
	}
}

func TestRemoveIgnoresStrangers(t *testing.T) {
	var l, other Queue[int]
	l.Push(&Node[int]{Value: 1})
	other.Push(&Node[int]{Value: 2})
	l.Remove(new(Node[int]))
	l.Remove(other.First())
	if l.Len() != 1 || !slices.Equal(values(&l), []int{1}) || !other.First().Queued() {
		t.Errorf("queues are %v and %v, want [1] and [2]", values(&l), values(&other))
	}
}

func TestPushTwicePanics(t *testing.T) {
	var l Queue[int]
	l.Push(new(Node[int]))
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	l.Push(l.First())
}

func TestDoesNotAllocate(t *testing.T) {
	var l Queue[int]
	var p Node[int]
	if n := testing.AllocsPerRun(100, func() { l.Push(&p); l.Remove(&p) }); n != 0 {
		t.Errorf("%v allocations, want 0", n)
	}
}
