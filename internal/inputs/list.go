package inputs

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"regexp"
	"slices"
	"strings"
)

// A Seq yields inputs, which are the caller's to keep. An error ends it.
type Seq = iter.Seq2[[]string, error]

// A List is every combination of its sources' values. It streams: none of a
// file is held in memory.
type List struct {
	flags   Flags
	sources []*source
	groups  [][]*source // of linked sources
}

var tab = regexp.MustCompile("\t")

// Open opens the sources that f and args name, or else stdin. args is what
// [Split] returned as sources.
func (f Flags) Open(args []string, stdin *os.File) (*List, error) {
	if f.Null && f.Delimiter == "" {
		f.Delimiter = "\x00"
	}
	if f.Header && f.Columns == nil {
		f.Columns = tab
	}
	l := &List{flags: f, sources: parseSources(f.Files, args)}
	if len(l.sources) == 0 && len(args) > 0 {
		return nil, errors.New(":::: needs the name of a file")
	} else if len(l.sources) == 0 {
		l.sources = []*source{{name: "-"}}
	}
	for i, s := range l.sources {
		if !s.linked || i == 0 {
			l.groups = append(l.groups, nil)
		}
		last := len(l.groups) - 1
		l.groups[last] = append(l.groups[last], s)
		err := s.open(stdin)
		if err == nil && last > 0 { // it is read once for each value before it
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
		p := pass{List: l, yield: yield, headers: map[*source][]string{}, named: named}
		p.combine(nil, l.groups, false)
	}
}

// A pass is one reading of a List.
type pass struct {
	*List
	yield   func([]string, error) bool
	headers map[*source][]string
	named   func([]string) // nil once called
}

// combine yields prefix with every combination of groups, and reports whether to
// go on. An empty source counts as one empty value, if some other is not empty.
func (p *pass) combine(prefix []string, groups [][]*source, some bool) bool {
	if len(groups) == 0 {
		return !some || p.emit(prefix)
	}
	empty := true
	for values, err := range p.zip(groups[0]) {
		if err != nil {
			p.yield(nil, err)
			return false
		}
		if len(prefix) > 0 {
			values = slices.Concat(prefix, values)
		}
		if empty = false; !p.combine(values, groups[1:], true) {
			return false
		}
	}
	return !empty || p.combine(slices.Concat(prefix, []string{""}), groups[1:], some)
}

func (p *pass) emit(input []string) bool {
	if p.flags.Header && p.named != nil {
		var names []string
		for _, s := range p.sources {
			names = append(names, p.headers[s]...)
		}
		p.named(names)
		p.named = nil
	}
	if p.flags.SkipEmpty && trim(strings.Join(input, "")) == "" {
		return true
	}
	return p.yield(input, nil)
}

// zip yields a value of each source side by side, until the shortest ends.
func (p *pass) zip(group []*source) Seq {
	if len(group) == 1 {
		return p.rows(group[0])
	}
	return func(yield func([]string, error) bool) {
		next, stop := iter.Pull2(p.zip(group[1:]))
		defer stop()
		for left, err := range p.rows(group[0]) {
			if err != nil {
				yield(nil, err)
				return
			}
			right, err, ok := next()
			if !ok || !yield(append(left, right...), err) {
				return
			}
		}
	}
}

// rows yields the records of s in columns, less its header.
func (p *pass) rows(s *source) Seq {
	return func(yield func([]string, error) bool) {
		header := p.flags.Header
		for record, err := range s.records(p.flags.Delimiter) {
			switch {
			case err != nil:
				yield(nil, fmt.Errorf("%s: %w", s.name, err))
				return
			case header:
				p.headers[s], header = p.columns(record), trim(record) == ""
			case !yield(p.columns(record), nil):
				return
			}
		}
	}
}

func (p *pass) columns(record string) []string {
	if p.flags.Columns == nil || record == "" {
		return []string{record}
	}
	columns := p.flags.Columns.Split(record, -1)
	for i, c := range columns {
		columns[i] = trim(c)
	}
	return columns
}

func trim(s string) string { return strings.Trim(s, " \t\r\n\f\v") }
