package template

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/argmax"
)

// headroom is kept free in a command line for what depends on the whole batch:
// the digits of {#}, and quotes around joined values.
const headroom = 2048

// A Batch says how to join inputs into one, as far as a command line has room.
type Batch struct {
	Most   int // inputs
	Spread int // the inputs of the last batch are dealt into as many as this
	Bytes  int // if set, a command line is shorter
}

// Join yields the batches. It calls template once it has an input, since the
// template may depend on their header.
func (b Batch) Join(inputs iter.Seq2[[]string, error], template func() *Template) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		var batch [][]string
		var failure error
		var room, base, used, bytes int
		mostBytes := cmp.Or(b.Bytes, math.MaxInt)
		more := true // batches are wanted
		flush := func(shares int) {
			for share := range slices.Chunk(batch, max(1, (len(batch)+shares-1)/shares)) {
				more = more && yield(slices.Concat(share...), nil)
			}
			batch, used, bytes = batch[:0], 0, 0
		}
		for input, err := range inputs {
			if err != nil {
				failure = err
				break
			}
			t := template()
			if len(batch) == 0 {
				line, _ := t.Line(Values{Input: input}) // if that fails, so does its job
				room, base = t.shell.Room(line)-headroom, t.length(nil)
			}
			cost := t.length(input) - base
			added := cost - len(input)*t.perValue() + 1 // with its blank, and not what the OS adds
			if base+used+cost > room || base+bytes+added > mostBytes {
				flush(1)
			}
			batch, used, bytes = append(batch, input), used+cost, bytes+added
			if len(batch) == b.Most {
				flush(1)
			}
			if !more {
				return
			}
		}
		flush(max(1, b.Spread))
		if more && failure != nil {
			yield(nil, failure)
		}
	}
}

// length returns the most that input's command line takes of the OS's limit.
func (t *Template) length(input []string) int {
	line, err := t.Line(Values{Input: input})
	if err != nil {
		return argmax.MaxArg // so that it fails alone
	}
	return len(line) + len(input)*t.perValue()
}

// perValue returns what each value takes besides its text.
func (t *Template) perValue() (n int) {
	for _, s := range t.spans {
		for _, p := range s.parts {
			if p.hole == nil {
				continue
			}
			n += argmax.Cost("")
			if p.hole.glue != "" { // a line with one value lacks it
				n += len(new(writer).fill(p.hole, []string{"0", "0"}))
			}
		}
	}
	return max(n, argmax.Cost(""))
}
