package inputs

import (
	"errors"
	"iter"
	"os"
	"slices"
	"sync"
)

// A Seq yields inputs, which are the caller's to keep. An error ends it.
type Seq = iter.Seq2[[]string, error]

// A List is every combination of its sources' values. It streams: none of a
// file is held in memory.
type List struct {
	flags   Flags
	sources []*source
	groups  [][]*source // of linked sources

	checked sync.Once
	fault   error // that the check found
}

// Open opens the sources that f and args name, or else stdin. args is what
// [Split] returned as sources.
func (f Flags) Open(args []string, stdin *os.File) (*List, error) {
	if f.Null && f.Delimiter == "" {
		f.Delimiter = "\x00"
	}
	if f.CSV && f.Columns == nil {
		f.Columns = &Separator{char: ','}
	}
	if f.CSV && f.Columns.char == 0 {
		return nil, errors.New("with --csv, --colsep must be one character")
	}
	l := &List{flags: f, sources: f.parseSources(args)}
	if len(l.sources) == 0 && len(args) > 0 {
		return nil, errors.New(":::: needs the name of a file")
	} else if len(l.sources) == 0 {
		l.sources = []*source{{name: "-"}}
	}
	l.sources[0].skip = f.SkipFirst
	for i, s := range l.sources {
		if !s.linked && !f.Link || i == 0 {
			l.groups = append(l.groups, nil)
		}
		last := len(l.groups) - 1
		l.groups[last] = append(l.groups[last], s)
		err := s.open(stdin)
		if err == nil && (last > 0 || f.Link && len(l.sources) > 1) { // it may be read more than once
			err = s.keep()
		}
		if err != nil {
			l.Close()
			return nil, err
		}
	}
	return l, nil
}

// Close closes the files that l opened.
func (l *List) Close() {
	for _, s := range l.sources {
		if s.file != nil {
			_ = s.file.Close() // it was only read
		}
	}
}

// Repeatable reports whether [List.Read] may be called more than once, even at the same time.
func (l *List) Repeatable() bool {
	return !slices.ContainsFunc(l.sources, func(s *source) bool { return !s.repeatable() })
}

// Keep makes l repeatable, by reading its streams to their ends.
func (l *List) Keep() error {
	for _, s := range l.sources {
		if err := s.keep(); err != nil {
			return err
		}
	}
	return nil
}

// Read yields the inputs. With --header, it first calls named with the columns' names.
func (l *List) Read(named func(names []string)) Seq {
	return func(yield func([]string, error) bool) {
		_ = l.Check(func([]string) ([]int, error) { return nil, nil }) // so that named is called once; ReadFor reports it
		l.ReadFor(func(names []string) ([]int, error) {
			if l.flags.Header {
				named(names)
			}
			return nil, nil
		})(yield)
	}
}

// Uses returns the columns that a command uses, given their names if there is a
// header. They count from 1, or from the end if negative; 0 asks for none.
type Uses func(names []string) (columns []int, err error)

// ReadFor yields the inputs of a command, and fails at a row that lacks a column
// which it uses. If l is repeatable, a bad row anywhere fails before the first input.
func (l *List) ReadFor(uses Uses) Seq {
	return func(yield func([]string, error) bool) {
		if err := l.Check(uses); err != nil {
			yield(nil, err)
			return
		}
		l.newPass(uses, yield).combine(nil, l.groups)
	}
}

// Check reads the tables and linked sources of a repeatable list through, and returns
// the error that [List.ReadFor] would come to. Later calls return the same.
func (l *List) Check(uses Uses) error {
	l.checked.Do(func() {
		plain := l.flags.Columns == nil && !l.flags.Header && len(l.groups) == len(l.sources)
		if plain || !l.Repeatable() {
			return
		}
		p := l.newPass(uses, func(_ []string, err error) bool {
			l.fault = err
			return true
		})
		p.once = true
		p.combine(nil, l.groups)
	})
	return l.fault
}

// Single reports whether each of l's inputs is one value, rather than a row or a combination.
func (l *List) Single() bool { return len(l.sources) == 1 && !l.flags.isTable(l.sources[0]) }
