package inputs

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func cellsOf(f Flags, text string) (rows [][]string, err error) {
	for r, err := range f.split(&source{file: io.NopCloser(strings.NewReader(text))}) {
		if err != nil {
			return rows, err
		}
		rows = append(rows, r.cells)
	}
	return rows, nil
}

func FuzzCells(f *testing.F) {
	f.Add("a,b", `5" disk`, "two\nlines")
	f.Add(`"`, "\"a\" \t", `,"",`)
	f.Add(`"`, "", "0")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		for _, char := range ",\t " {
			flags := Flags{Columns: &Separator{char: char}}
			_, _ = cellsOf(flags, a+b+c) // it may be refused, and must not panic

			want := [][]string{{"x", trim(a), trim(b)}, {"y", trim(c)}}
			var text strings.Builder
			out := csv.NewWriter(&text)
			out.Comma, flags.CSV = char, true
			if out.WriteAll(want) != nil || strings.Contains(text.String(), "\r") {
				return
			}
			if got, err := cellsOf(flags, text.String()); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
				t.Errorf("%q gave %q, %v", text.String(), got, err)
			}
		}
	})
}

func TestShortFirstLineNeedsNoFurtherRead(t *testing.T) {
	rest := strings.NewReader("more")
	for line, err := range lines(io.MultiReader(strings.NewReader("1\n"), rest)) {
		if line != "1" || err != nil || rest.Len() != 4 {
			t.Errorf("got %q, %v, with %d bytes unread", line, err, rest.Len())
		}
		break
	}
}

func TestLineErrorsGiveTheLine(t *testing.T) {
	for want, rest := range map[string]io.Reader{
		"line 2: it is longer than 64 MiB": endless{},
		"line 2: closed":                   iotest.ErrReader(errors.New("closed")),
	} {
		var got []string
		for line, err := range lines(io.MultiReader(strings.NewReader("one\ntw"), rest)) {
			if err != nil {
				line = err.Error()
			}
			got = append(got, line)
		}
		if !slices.Equal(got, []string{"one", want}) {
			t.Errorf("got %.50q, want %q", got, want)
		}
	}
}
