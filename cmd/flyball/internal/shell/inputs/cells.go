package inputs

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Separator parts the cells of a row. It is one character, or else a pattern.
type Separator struct {
	char    rune
	pattern *regexp.Regexp
}

// parseSeparator takes one character as itself, even | or ., with or without a backslash.
func parseSeparator(s string) (*Separator, error) {
	char := s
	pattern, err := regexp.Compile(s)
	if err == nil && len(s) == 2 && s[0] == '\\' {
		char, _ = pattern.LiteralPrefix()
	}
	if r, size := utf8.DecodeRuneInString(char); size == len(char) && !strings.ContainsRune("\x00\"\r\n\ufffd", r) {
		return &Separator{char: r}, nil
	}
	return &Separator{pattern: pattern}, err
}

// split yields the records of s in cells. An error ends it.
func (f Flags) split(s *source) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		c := f.splitterFor(s)
		r, line := row{source: s}, 0
		if s.skip {
			line++
		}
		for record, err := range f.records(s) {
			if err != nil {
				yield(r, fmt.Errorf("%s: %w", s.name, err))
				return
			}
			line++
			r.line = line - len(c.open)
			r.cells, err = c.add(record)
			if err != nil {
				yield(r, fmt.Errorf("%s: %w", r.place(), err))
				return
			}
			if r.cells != nil && !yield(r, nil) {
				return
			}
		}
		if len(c.open) > 0 {
			yield(r, fmt.Errorf("%s: %w", r.place(), c.badQuote("a quote is not closed")))
		}
	}
}

// A splitter makes rows of lines.
type splitter struct {
	*Separator      // nil if a line is one cell
	quotes     bool // a cell may be quoted
	sure       bool // the user has said that it is CSV
	trim       func(string) string

	width int      // of the last row
	open  []string // the lines of a row whose quote is not yet closed
	count int      // of quotes in them
	size  int
}

func (f Flags) splitterFor(s *source) *splitter {
	c := &splitter{Separator: f.Columns, sure: f.CSV, trim: f.Trim}
	if c.Separator == nil && f.Header {
		c.Separator = &Separator{char: '\t'}
	}
	if c.trim == nil && c.Separator != nil {
		c.trim = trim
	}
	c.quotes = f.CSV || f.isTable(s) && c.char != 0 && f.Delimiter != "\x00" // a file's name may hold any quote
	return c
}

// add returns the cells of the row that line ends, or nil if the row goes on.
func (c *splitter) add(line string) (cells []string, err error) {
	if c.Separator == nil {
		if c.trim != nil {
			line = c.trim(line)
		}
		return []string{line}, nil
	}
	if len(c.open) == 0 {
		// A quote inside a cell, as in 5" disk, is text.
		cells = c.split(line)
		if !c.quotes || !slices.ContainsFunc(cells, func(cell string) bool { return strings.HasPrefix(trim(cell), `"`) }) {
			c.measure(cells)
			return cells, nil
		}
	}
	c.open, c.count, c.size = append(c.open, line), c.count+strings.Count(line, `"`), c.size+len(line)+1
	switch {
	case c.size > maxLength || len(c.open) > maxRowLines:
		return nil, c.badQuote(fmt.Sprintf("a quote is not closed within %d MiB or %d lines", maxLength>>20, maxRowLines))
	case c.count%2 == 1:
		return nil, nil
	}
	cells, err = c.unquote()
	c.open, c.count, c.size = c.open[:0], 0, 0
	c.measure(cells)
	return cells, err
}

func (c *splitter) split(text string) (cells []string) {
	if c.pattern == nil || text == "" { // in which a pattern may find no cell at all
		cells = strings.Split(text, string(c.char))
	} else {
		cells = c.pattern.Split(text, -1)
	}
	for i, cell := range cells {
		cells[i] = c.trim(cell)
	}
	return cells
}

// maxRowLines is the most lines in a row. More lets a stray quote take more memory.
const maxRowLines = 1_000_000

func (c *splitter) measure(cells []string) {
	if !blank(cells) {
		c.width = len(cells)
	}
}

// unquote parses the open lines as one row of CSV.
func (c *splitter) unquote() ([]string, error) {
	text := strings.TrimRightFunc(strings.Join(c.open, "\n"), func(r rune) bool { return r == ' ' && r != c.char })
	in := csv.NewReader(strings.NewReader(text))
	in.Comma, in.TrimLeadingSpace = c.char, !unicode.IsSpace(c.char) // or it would trim empty cells away
	cells, err := in.Read()
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, c.badQuote(fmt.Sprintf("with cells parted by %q, a quote is out of place at byte %d of %.60q", c.char, bad.Column, c.open[min(bad.Line, len(c.open))-1]))
	} else if err != nil {
		return nil, err
	}
	if !c.sure && c.mayBeSeveralRows(len(cells)) {
		return nil, c.badQuote(fmt.Sprintf("quotes join %d lines that look like rows of their own (give --csv if they are one row)", len(c.open)))
	}
	for i, cell := range cells {
		line, column := in.FieldPos(i)
		if !strings.HasPrefix(c.open[line-1][column-1:], `"`) {
			cells[i] = c.trim(cell)
		}
	}
	return cells, nil
}

// mayBeSeveralRows reports whether two stray quotes, such as ditto marks, may be
// all that makes one row of the open lines: the first and last are each wide enough.
func (c *splitter) mayBeSeveralRows(cells int) bool {
	width := min(cells, cmp.Or(c.width, cells))
	return len(c.open) > 1 && len(c.split(c.open[0])) >= width && len(c.split(c.open[len(c.open)-1])) >= width
}

func (c *splitter) badQuote(problem string) error {
	if c.sure {
		return errors.New(problem)
	}
	class := strings.Trim(fmt.Sprintf("%q", c.char), "'")
	return fmt.Errorf("%s; if quotes are only text here, give --colsep '[%s]'", problem, strings.ReplaceAll(class, "^", `\^`))
}
