package template

import (
	"iter"
	"slices"

	"github.com/flyball-go/flyball/internal/argmax"
)

// headroom is kept free in a command line for what depends on the whole batch:
// the digits of {#}, and quotes around joined values.
const headroom = 2048

// Batch joins up to most inputs into one, as far as a command line has room.
// The inputs of the last batch are dealt into as many as spread batches. It calls
// template once it has an input, since the template may depend on their header.
func Batch(inputs iter.Seq2[[]string, error], template func() *Template, most, spread int) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		room := min(argmax.MaxArg, argmax.Limit()) - headroom
		var batch [][]string
		var base, used int
		for input, err := range inputs {
			if err != nil {
				if len(batch) == 0 || yield(slices.Concat(batch...), nil) {
					yield(nil, err)
				}
				return
			}
			t := template()
			if used == 0 {
				empty, _ := t.Line(Job{})
				base = len(empty)
			}
			cost := room // an input that can't be run goes alone
			if line, err := t.Line(Job{Input: input}); err == nil {
				cost = len(line) - base + len(input)*max(1, t.holes())*argmax.Cost("")
			}
			if len(batch) > 0 && base+used+cost > room {
				if !yield(slices.Concat(batch...), nil) {
					return
				}
				batch, used = batch[:0], 0
			}
			if batch, used = append(batch, input), used+cost; len(batch) == most {
				if !yield(slices.Concat(batch...), nil) {
					return
				}
				batch, used = batch[:0], 0
			}
		}
		for share := range slices.Chunk(batch, max(1, (len(batch)+spread-1)/spread)) {
			if !yield(slices.Concat(share...), nil) {
				return
			}
		}
	}
}

func (t *Template) holes() (n int) {
	for _, s := range t.spans {
		for _, p := range s.parts {
			if p.hole != nil {
				n++
			}
		}
	}
	return n
}
