package inputs

import (
	"errors"
	"iter"
	"math/rand/v2"
)

// maxShuffled is the most memory that a shuffled list may take.
const maxShuffled = 1 << 30

// Shuffle yields all in a random order, once it has read them.
func Shuffle(all Seq) Seq {
	return func(yield func([]string, error) bool) {
		const header = 24 // of a slice or a string
		var held [][]string
		size := 0
		for input, err := range all {
			for _, v := range input {
				size += len(v) + 2*header
			}
			if err == nil && size > maxShuffled {
				err = errors.New("--shuf holds the inputs in memory, and they take more than 1 GiB: shuffle them first, as with sort -R")
			}
			if err != nil {
				yield(nil, err)
				return
			}
			held = append(held, input)
		}
		rand.Shuffle(len(held), func(i, j int) { held[i], held[j] = held[j], held[i] })
		for _, input := range held {
			if !yield(input, nil) {
				return
			}
		}
	}
}

// paired returns the rows of each source of a group. With Link, those that are
// shorter than the longest begin again.
func (p *pass) paired(group []*source) []iter.Seq2[row, error] {
	all := make([]iter.Seq2[row, error], len(group))
	lengths, longest := make([]int, len(group)), 0
	for i, s := range group {
		all[i] = p.rows(s)
		if p.flags.Link && len(group) > 1 {
			lengths[i] = length(all[i])
			longest = max(longest, lengths[i])
		}
	}
	for i, n := range lengths {
		if 0 < n && n < longest {
			all[i] = cycle(all[i], n, longest)
		}
	}
	return all
}

// length counts rows up to the last that is not blank, or that is bad.
func length(rows iter.Seq2[row, error]) (n int) {
	seen := 0
	for r, err := range rows {
		seen++
		if err != nil || r.holdsInput() {
			n = seen
		}
	}
	return n
}

// cycle yields the first n of rows over and over, total rows in all.
func cycle(rows iter.Seq2[row, error], n, total int) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		for done := 0; done < total; done += n {
			left := min(n, total-done)
			for r, err := range rows {
				if !yield(r, err) {
					return
				}
				if left--; left == 0 {
					break
				}
			}
		}
	}
}
