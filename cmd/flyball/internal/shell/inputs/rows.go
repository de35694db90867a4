package inputs

import (
	"errors"
	"fmt"
	"iter"
	"slices"
)

// A row is one value of a source, in columns. The zero row is past the source's end.
type row struct {
	source *source
	line   int // where it begins
	cells  []string
	filler bool // it is blank, and no input
}

func (r row) exists() bool     { return r.source != nil }
func (r row) holdsInput() bool { return r.exists() && !r.filler }

func (r row) place() string {
	if r.source.args != nil {
		return fmt.Sprintf("%s: value %d", r.source.name, r.line)
	}
	return fmt.Sprintf("%s: line %d", r.source.name, r.line)
}

// isTable reports whether s has rows and columns. Arguments that --header only names do not.
func (f Flags) isTable(s *source) bool { return f.Columns != nil || f.Header && s.args == nil }

// isFiller reports whether cells are only spacing. An empty argument or NUL-ended
// record was meant.
func (f Flags) isFiller(s *source, cells []string) bool {
	return s.args == nil && blank(cells) && (f.isTable(s) || f.Delimiter == "" && !f.AllowEmpty)
}

// rows yields the rows of s, less its header.
func (p *pass) rows(s *source) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		shape := shape{followed: s != p.sources[len(p.sources)-1]}
		for r, err := range p.flags.split(s) {
			if err != nil {
				yield(r, err)
				return
			}
			if p.flags.Header && shape.header == nil {
				if !blank(r.cells) {
					shape.header, p.headers[s] = r.cells, r.cells
				}
				continue
			}
			r.filler = p.flags.isFiller(s, r.cells)
			if !r.filler {
				r.cells, err = shape.fit(r.cells)
			}
			if err != nil {
				err = fmt.Errorf("%s: %w", r.place(), err)
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
	}
}

// A shape is what the rows of one table have in common.
type shape struct {
	header   []string
	followed bool // by another source, whose columns a ragged row would move
	width    int  // of the first row, if there is no header
}

// fit returns cells so that each stands in its column, or an error if that is in doubt.
func (s *shape) fit(cells []string) ([]string, error) {
	width := len(s.header)
	switch {
	case s.header == nil && s.followed && s.width != 0 && len(cells) != s.width:
		return nil, fmt.Errorf("it has %d cells and the first row has %d, which would move the next source's columns", len(cells), s.width)
	case s.header == nil:
		s.width = len(cells)
	case len(cells) > width && !blank(cells[width:]):
		return nil, fmt.Errorf("it has %d cells, and the header has only %.40q: look for another separator than --colsep's, a title above the header, or a cell that needs quotes", len(cells), s.header)
	case width > 1 && slices.Equal(cells, s.header):
		return nil, errors.New("it repeats the header: remove it")
	case s.followed:
		return append(cells, make([]string, width)...)[:width], nil
	}
	return cells, nil
}
