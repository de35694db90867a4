package inputs

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
)

// maxRecord is the most bytes in a record that is not a line, such as a chromosome
// in FASTA. More lets a wrong separator take more memory before it is refused.
const maxRecord = 1 << 30

// Records say where a stream may be cut. They find the ends of records in text
// that begins with one, and return 0 if it has none.
type Records interface {
	first(text []byte) int
	last(text []byte) int
	limit() int // on the bytes in one
}

// Lines returns records of n lines each. With csv, a line break in a quoted cell ends no line.
func Lines(n int, csv bool) Records {
	var line Records = between{end: newline, most: maxLength}
	if csv {
		line = csvRows{}
	}
	if n > 1 {
		return several{line, n}
	}
	return line
}

var newline = []byte("\n")

// A Border is what lies between two records: the end of one, and then the start of the next.
type Border struct {
	End, Start string
	Regexp     bool
}

// Records returns the records that b parts.
func (b Border) Records() (Records, error) {
	if !b.Regexp {
		return between{[]byte(b.End), []byte(b.Start), maxRecord}, nil
	}
	re, err := regexp.Compile(fmt.Sprintf("(?m)(%s)(?:%s)", cmp.Or(b.End, "(?s:.)"), b.Start))
	return matched{re}, err
}

// Remover returns a function that takes the starts and ends of records out of a block.
func (b Border) Remover() (func(block []byte) []byte, error) {
	if !b.Regexp {
		end, start := []byte(b.End), []byte(b.Start)
		return func(block []byte) []byte {
			block = bytes.ReplaceAll(block, []byte(b.End+b.Start), nil)
			return bytes.TrimSuffix(bytes.TrimPrefix(block, start), end)
		}, nil
	}
	re, err := regexp.Compile(fmt.Sprintf(`(?m)(?:%[1]s)(?:%[2]s)|\A(?:%[2]s)|(?:%[1]s)\z`, b.End, b.Start))
	return func(block []byte) []byte { return re.ReplaceAll(block, nil) }, err
}

// between are records that fixed bytes part.
type between struct {
	end, start []byte
	most       int
}

func (b between) border() []byte {
	if len(b.start) == 0 {
		return b.end
	}
	return slices.Concat(b.end, b.start)
}

// skip is how far into a record the search for its end begins, so that its own start is not found.
func (b between) skip() int { return 1 - min(1, len(b.end)) }

func (b between) first(text []byte) int {
	skip := min(b.skip(), len(text))
	if i := bytes.Index(text[skip:], b.border()); i >= 0 {
		return skip + i + len(b.end)
	}
	return 0
}

func (b between) last(text []byte) int {
	if i := bytes.LastIndex(text, b.border()); i >= 0 {
		return i + len(b.end)
	}
	return 0
}

func (b between) limit() int { return b.most }

// matched are records that a pattern parts. Its first group is the end of one.
type matched struct{ border *regexp.Regexp }

func (m matched) first(text []byte) int {
	if at := m.border.FindSubmatchIndex(text); at != nil {
		return at[3]
	}
	return 0
}

// last searches ever longer ends of text, as a pattern is too slow to run over all of it.
func (m matched) last(text []byte) int {
	for window := 1 << 10; ; window *= 4 {
		from := max(0, len(text)-window)
		all := m.border.FindAllSubmatchIndex(text[from:], -1)
		if n := len(all); n > 0 && (from == 0 || all[n-1][0] > 0) { // ^ would match where the window begins
			return from + all[n-1][3]
		} else if from == 0 {
			return 0
		}
	}
}

func (matched) limit() int { return maxRecord }

// several are records that are each n of another kind.
type several struct {
	Records
	n int
}

func (s several) first(text []byte) (end int) {
	for range s.n {
		next := s.Records.first(text[end:])
		if next == 0 {
			return 0
		}
		end += next
	}
	return end
}

func (s several) last(text []byte) int { return lastOf(s, text) }
func (several) limit() int             { return maxRecord }

func lastOf(r Records, text []byte) (end int) {
	for next := r.first(text); next > 0; next = r.first(text[end:]) {
		end += next
	}
	return end
}

// csvRows follow the quotes of CSV, whatever its separator. Package csv would
// not do, as the bytes must pass unchanged and need not be valid.
type csvRows struct{}

func (csvRows) first(text []byte) int {
	quoted := false
	for i, c := range text {
		switch {
		case c == '"' && (quoted || i == 0 || !alphanumeric(text[i-1])): // that of 5" disk opens nothing
			quoted = !quoted
		case c == '\n' && !quoted:
			return i + 1
		}
	}
	return 0
}

func (r csvRows) last(text []byte) int { return lastOf(r, text) }
func (csvRows) limit() int             { return maxLength }

func alphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
