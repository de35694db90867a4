package template

import (
	"iter"
	"slices"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/argmax"
)

// headroom is kept free in a command line for what depends on the whole batch:
// the digits of {#}, and quotes around joined values.
const headroom = 2048

// Batch joins up to most inputs into one, as far as a command line has room.
// The inputs of the last batch are dealt into as many as spread batches. It calls
// template once it has an input, since the template may depend on their header.
func Batch(inputs iter.Seq2[[]string, error], template func() *Template, most, spread int) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		var batch [][]string
		var room, base, used int
		more := true // batches are wanted
		flush := func(shares int) {
			for share := range slices.Chunk(batch, max(1, (len(batch)+shares-1)/shares)) {
				more = more && yield(slices.Concat(share...), nil)
			}
			batch, used = batch[:0], 0
		}
		for input, err := range inputs {
			if err != nil {
				flush(1)
				if more {
					yield(nil, err)
				}
				return
			}
			t := template()
			if len(batch) == 0 {
				line, _ := t.Line(Values{Input: input}) // if that fails, so does its job
				room, base = t.shell.Room(line)-headroom, t.length(nil)
			}
			cost := t.length(input) - base
			if base+used+cost > room {
				flush(1)
			}
			batch, used = append(batch, input), used+cost
			if len(batch) == most {
				flush(1)
			}
			if !more {
				return
			}
		}
		flush(spread)
	}
}

// length returns the most that input's command line takes of the OS's limit.
func (t *Template) length(input []string) int {
	line, err := t.Line(Values{Input: input})
	if err != nil {
		return argmax.MaxArg // so that it fails alone
	}
	return len(line) + len(input)*max(argmax.Cost(""), t.overhead())
}

// overhead returns what each value takes besides its text.
func (t *Template) overhead() (n int) {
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
	return n
}
