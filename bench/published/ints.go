package published

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/bench/hand"
	"github.com/flyball-go/flyball/bench/workload"
)

// splitJob is a job whose fixed limit is the number of equal shares.
func splitJob(whole func() error, fixed func(int) error, tuned func(...flyball.Option) error) Job {
	return Job{
		Originals: map[string]func() error{sequential: whole, split: func() error { return fixed(cores) }},
		Fixed:     fixed,
		Flyball:   tuned,
	}
}

func add(_ string, n int) (Job, error) {
	ints := workload.Ints(n)
	want := workload.Sum(ints)
	return splitJob(
		func() error { return expect(workload.Sum(ints), want) },
		func(shares int) error {
			return expect(hand.Split(n, shares, func(lo, hi int) int { return workload.Sum(ints[lo:hi]) }), want)
		},
		func(opts ...flyball.Option) error {
			got, err := flyball.Reduce(context.Background(), n, func(_ context.Context, lo, hi int) (int, error) {
				return workload.Sum(ints[lo:hi]), nil
			}, func(a, b int) int { return a + b }, opts...)
			return cmp.Or(err, expect(got, want))
		}), nil
}

// bubble sorts shares at once and then has to sort the whole, which is why
// splitting gains so little. The size and the shuffled input are ours.
func bubble(_ string, n int) (Job, error) {
	input, ints := rand.New(rand.NewPCG(1, 0)).Perm(n), make([]int, n)
	sortAfter := func(shares func() error) error {
		copy(ints, input)
		err := shares()
		if bubbleSort(ints); !slices.IsSorted(ints) {
			return errors.New("not sorted")
		}
		return err
	}
	return splitJob(
		func() error { return sortAfter(func() error { return nil }) },
		func(shares int) error {
			return sortAfter(func() error {
				hand.Each(shares, shares, func(i int) { bubbleSort(ints[i*n/shares : (i+1)*n/shares]) })
				return nil
			})
		},
		func(opts ...flyball.Option) error {
			return sortAfter(func() error {
				return flyball.Range(context.Background(), n, func(_ context.Context, lo, hi int) error {
					bubbleSort(ints[lo:hi])
					return nil
				}, opts...)
			})
		}), nil
}

//go:noinline
func bubbleSort(ints []int) {
	for end, swapped := len(ints), true; swapped; end-- {
		swapped = false
		for i := 1; i < end; i++ {
			if ints[i-1] > ints[i] {
				ints[i-1], ints[i], swapped = ints[i], ints[i-1], true
			}
		}
	}
}
