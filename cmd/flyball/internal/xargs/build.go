package xargs

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/argmax"
)

// commandLines yields the command lines that c makes of in. An error is the last
// thing yielded. osLimit is in the units of argmax.Cost.
func commandLines(c *config, in io.Reader, osLimit int) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		b := builder{config: c, osLimit: osLimit, emit: func(args []string) error {
			if !yield(args, nil) {
				return errEnough
			}
			return nil
		}}
		build := b.appendItems
		if c.grouping == byInsert {
			build = b.insertItems
		}
		if err := build(in); err != nil && !errors.Is(err, errEnough) {
			yield(nil, err)
		}
	}
}

var errEnough = errors.New("no more command lines are wanted")

// A builder packs items into command lines.
type builder struct {
	*config
	osLimit int
	emit    func([]string) error

	args    []string // the line so far
	used    int      // of size
	cost    int      // against osLimit
	counted int      // items or lines, against count
	emitted bool
}

func (b *builder) appendItems(in io.Reader) error {
	b.reset()
	if b.used > b.size {
		return fmt.Errorf("the command alone is longer than a command line of %d bytes (see -s)", b.size)
	}
	for items := newSplitter(b.config, in, b.size-b.used); ; {
		it, err := items.next()
		switch {
		case errors.Is(err, io.EOF):
			if b.hasItems() || !b.emitted && !b.skipEmpty {
				return b.flush()
			}
			return nil
		case err != nil:
			// What came before bad input is still run, unless groups must be whole.
			if b.hasItems() && !b.exact {
				return errors.Join(b.flush(), err)
			}
			return err
		}
		if err := b.add(it); err != nil {
			return err
		}
	}
}

func (b *builder) add(it item) error {
	cost := argmax.Cost(it.text)
	overSize := b.used+it.size > b.size
	if overSize && (!b.hasItems() || b.exact && b.grouping != bySize) {
		return b.tooLong()
	}
	if overSize || b.hasItems() && b.cost+cost > b.osLimit {
		if err := b.flush(); err != nil {
			return err
		}
	}
	b.args, b.used, b.cost = append(b.args, it.text), b.used+it.size, b.cost+cost
	if b.grouping == byItems || b.grouping == byLines && it.endsLine {
		b.counted++
		if b.counted == b.count {
			return b.flush()
		}
	}
	return nil
}

func (b *builder) hasItems() bool { return len(b.args) > len(b.command) }

func (b *builder) flush() error {
	args := b.args
	b.reset()
	b.emitted = true
	return b.emit(args)
}

func (b *builder) reset() {
	b.args, b.used, b.cost, b.counted = slices.Clip(b.command), 0, 0, 0
	for _, arg := range b.command {
		b.used += len(arg) + 1
		b.cost += argmax.Cost(arg)
	}
}

func (b *builder) insertItems(in io.Reader) error {
	for items := newSplitter(b.config, in, b.size); ; {
		it, err := items.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = b.insert(it)
		}
		if err != nil {
			return err
		}
	}
}

// insert leaves the program's name alone, so that input never chooses the program.
func (b *builder) insert(it item) error {
	text := it.text
	if len(text)+1 < it.size {
		text += "\x00" // which ends the whole argument
	}
	args := slices.Clone(b.command)
	used := len(args[0]) + 1
	for i, arg := range args[1:] {
		used += len(arg) + 1 + strings.Count(arg, b.placeholder)*(it.size-1-len(b.placeholder))
		if used > b.size {
			break
		}
		args[i+1], _, _ = strings.Cut(strings.ReplaceAll(arg, b.placeholder, text), "\x00")
	}
	if used > b.size {
		return b.tooLong()
	}
	return b.emit(args)
}

func (b *builder) tooLong() error {
	return fmt.Errorf("the items for one command do not fit in a command line of %d bytes (see -s)", b.size)
}
