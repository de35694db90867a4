package line

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func values(l *Line[int]) []int {
	var vs []int
	for p := l.First(); p != nil; p = p.Next() {
		vs = append(vs, p.Value)
	}
	return vs
}

func TestAgreesWithSlice(t *testing.T) {
	var (
		l      Line[int]
		places [6]Place[int]
		want   []int
	)
	rng := rand.New(rand.NewPCG(1, 1))
	for step := range 10_000 {
		i := rng.IntN(len(places))
		p := &places[i]
		at := slices.Index(want, i)
		if p.Waiting() != (at >= 0) {
			t.Fatalf("step %d: place %d: Waiting() = %v in %v", step, i, p.Waiting(), want)
		}
		if at >= 0 {
			l.Leave(p)
			want = slices.Delete(want, at, at+1)
		} else {
			p.Value = i
			l.Join(p)
			want = append(want, i)
		}
		if got := values(&l); !slices.Equal(got, want) || l.Len() != len(want) {
			t.Fatalf("step %d: got %v with Len %d, want %v", step, got, l.Len(), want)
		}
	}
}

func TestLeaveIgnoresStrangers(t *testing.T) {
	var l, other Line[int]
	l.Join(&Place[int]{Value: 1})
	other.Join(&Place[int]{Value: 2})
	l.Leave(new(Place[int]))
	l.Leave(other.First())
	if l.Len() != 1 || !slices.Equal(values(&l), []int{1}) || !other.First().Waiting() {
		t.Errorf("lines are %v and %v, want [1] and [2]", values(&l), values(&other))
	}
}

func TestJoinTwicePanics(t *testing.T) {
	var l Line[int]
	l.Join(new(Place[int]))
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	l.Join(l.First())
}

func TestDoesNotAllocate(t *testing.T) {
	var l Line[int]
	var p Place[int]
	if n := testing.AllocsPerRun(100, func() { l.Join(&p); l.Leave(&p) }); n != 0 {
		t.Errorf("%v allocations, want 0", n)
	}
}
