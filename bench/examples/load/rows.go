package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// maxRow stops a quote that is never closed from taking in the rest of the file.
const maxRow = 64 << 20

// A row is kept as it was written, for the server to parse: only it knows the types,
// and tells "" from NULL.
type row struct {
	text        string
	first, last int // lines
}

type rowReader struct {
	next func() (string, error, bool)
	line int
}

// read returns the next row that is not blank, or io.EOF.
func (r *rowReader) read() (row, error) {
	var parts []string
	quotes, size := 0, 0
	for size <= maxRow {
		text, err, ok := r.next()
		if err != nil {
			return row{}, err
		}
		if !ok {
			break
		}
		r.line++
		if text == "" && parts == nil {
			continue
		}
		if text == `\.` && parts == nil { // COPY would take it for the end
			text = `"\."`
		}
		parts, quotes, size = append(parts, text), quotes+strings.Count(text, `"`), size+len(text)+1
		if quotes%2 == 0 {
			return row{strings.Join(parts, "\n"), r.line - len(parts) + 1, r.line}, nil
		}
	}
	if parts == nil {
		return row{}, io.EOF
	}
	return row{}, fmt.Errorf("lines %d to the end: a quote is not closed", r.line-len(parts)+1)
}

func (r *rowReader) all(yield func(row, error) bool) {
	for {
		row, err := r.read()
		if errors.Is(err, io.EOF) || !yield(row, err) || err != nil {
			return
		}
	}
}
