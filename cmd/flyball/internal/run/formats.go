package run

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The formats write to a bufio.Writer, which keeps its first error for Flush. Packages
// csv and json would need each cell whole in memory.

// separated is CSV with that separator.
type separated byte

func (s separated) header(w *bufio.Writer, names []string) { _ = s.line(w, textCells(names)) } // text can't fail

func (s separated) row(w *bufio.Writer, r outcome) error {
	input := make([]string, r.width) // so that the output stays in its columns
	if n := copy(input, r.input); 0 < n && n < len(r.input) {
		input[n-1] = strings.Join(r.input[n-1:], " ")
	}
	return s.line(w, append(textCells(slices.Concat(r.facts, input)), r.stdout, r.stderr))
}

func textCells(texts []string) (cells []cell) {
	for _, text := range texts {
		cells = append(cells, textCell(text))
	}
	return cells
}

func (s separated) line(w *bufio.Writer, cells []cell) error {
	for i, write := range cells {
		if i > 0 {
			_ = w.WriteByte(byte(s))
		}
		c := csvCell{w: w, separator: byte(s)}
		if err := write(&c); err != nil {
			return err
		}
		c.close()
	}
	return w.WriteByte('\n')
}

// shortCell is how much of a cell is looked at before any is written. A longer one is always quoted.
const shortCell = 4 << 10

type csvCell struct {
	w         *bufio.Writer
	separator byte
	start     []byte
	quoted    bool
}

func (c *csvCell) Write(p []byte) (int, error) {
	if c.quoted {
		_, _ = c.w.Write(bytes.ReplaceAll(p, []byte(`"`), []byte(`""`)))
	} else if c.start = append(c.start, p...); len(c.start) > shortCell {
		c.quote()
	}
	return len(p), nil
}

func (c *csvCell) quote() {
	c.quoted = true
	_ = c.w.WriteByte('"')
	_, _ = c.Write(asText(c.start))
}

func (c *csvCell) close() {
	// A semicolon parts cells too in many a spreadsheet, and what follows it might be a formula.
	if !c.quoted && bytes.ContainsAny(c.start, "\" \t\n\v\f\r\x00;"+string(c.separator)) {
		c.quote()
	}
	if c.quoted {
		_ = c.w.WriteByte('"')
	} else {
		_, _ = c.w.Write(asText(c.start))
	}
}

var signedNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`) })

// asText puts an apostrophe before the start of a cell that a spreadsheet would take for a formula.
func asText(start []byte) []byte {
	text, whole := bytes.TrimSpace(start), len(start) <= shortCell
	formula := bytes.IndexAny(text, "=+-@") == 0 || len(text) == 0 && !whole // it may follow the blanks
	if !formula || whole && signedNumber().Match(text) {
		return start
	}
	return append([]byte("'"), start...)
}

// jsonLines is an object on each line.
type jsonLines struct{}

func (jsonLines) header(*bufio.Writer, []string) {}

func (jsonLines) row(w *bufio.Writer, r outcome) (err error) {
	quoted := func(before string, write cell) {
		_, _ = w.WriteString(before + `"`)
		valid := transform.NewWriter(jsonText{w}, unicode.UTF8.NewDecoder())
		err = cmp.Or(err, write(valid), valid.Close(), w.WriteByte('"'))
	}
	_, _ = w.WriteString("{ ")
	for i, name := range factNames {
		if name == "Host" || name == "Command" {
			quoted(`"`+name+`": `, textCell(r.facts[i]))
		} else {
			fmt.Fprintf(w, `"%s": %s`, name, r.facts[i])
		}
		_, _ = w.WriteString(", ")
	}
	_, _ = w.WriteString(`"V": [ `)
	for i, value := range r.input {
		quoted(","[:min(i, 1)], textCell(value))
	}
	quoted(` ], "Stdout": `, r.stdout)
	quoted(`, "Stderr": `, r.stderr)
	_, _ = w.WriteString(" }\n")
	return err
}

// jsonText escapes what is written to it, for the inside of a string.
type jsonText struct{ w *bufio.Writer }

func (t jsonText) Write(p []byte) (int, error) {
	for _, c := range p {
		switch {
		case c < ' ':
			fmt.Fprintf(t.w, `\u%04x`, c)
		case c == '"' || c == '\\':
			_, _ = t.w.Write([]byte{'\\', c})
		default:
			_ = t.w.WriteByte(c)
		}
	}
	return len(p), nil
}
