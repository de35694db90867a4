package inputs

import (
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"strings"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/scratch"
)

// A source is the arguments after one :::, or one file.
type source struct {
	name   string
	linked bool // to the source before it
	args   []string
	skip   bool // its first record

	file  io.ReadCloser // nil for arguments
	again io.ReaderAt   // set if the file can be read more than once
	start int64
}

// parseSources reads the arguments from the first separator on.
func (f Flags) parseSources(args []string) (sources []*source) {
	for _, name := range f.Files {
		sources = append(sources, &source{name: name})
	}
	for len(args) > 0 {
		separator := args[0]
		linked := strings.HasSuffix(separator, "+") && separator != f.ArgSep && separator != f.FileSep
		var values []string
		values, args = f.Split(args[1:])
		if f.isArgSep(separator) {
			sources = append(sources, &source{name: fmt.Sprint("source ", len(sources)+1), linked: linked, args: append([]string{}, values...)})
			continue
		}
		for _, name := range values {
			sources = append(sources, &source{name: name, linked: linked})
		}
	}
	return sources
}

func (s *source) open(stdin *os.File) (err error) {
	if s.args != nil {
		return nil
	}
	f := stdin
	if s.name == "-" {
		s.name, s.file = "standard input", io.NopCloser(stdin)
	} else {
		f, err = os.Open(s.name)
		if err != nil {
			return err
		}
		s.file = f
	}
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		s.start, err = f.Seek(0, io.SeekCurrent)
		if err == nil {
			s.again = f
			_, _ = f.Seek(0, io.SeekEnd) // whoever shares the descriptor finds it read
		}
	}
	return nil
}

func (s *source) repeatable() bool { return s.file == nil || s.again != nil }

// keep makes s repeatable, by copying a stream to disk.
func (s *source) keep() error {
	if s.repeatable() {
		return nil
	}
	copied, err := scratch.New()
	if err != nil {
		return err
	}
	stream := s.file
	defer stream.Close()
	s.file, s.again = copied, copied
	if _, err := io.Copy(copied, stream); err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	return nil
}

// records yields those of s that f takes for inputs.
func (f Flags) records(s *source) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		skip := s.skip
		var begun []byte // of a line that goes on
		for record, err := range s.records(f.Delimiter) {
			if err != nil {
				yield("", err)
				return
			}
			if f.EndWord != "" && record == f.EndWord {
				break
			}
			switch {
			case skip:
				skip = false
			case f.Continue && trim(record) != "" && strings.TrimRight(record, " \t") != record && len(begun) < maxLength:
				begun = append(begun, record...)
			case !yield(string(begun)+record, nil):
				return
			default:
				begun = begun[:0]
			}
		}
		if len(begun) > 0 {
			yield(string(begun), nil)
		}
	}
}

// records yields the lines of s, or what ends with delimiter if there is one.
func (s *source) records(delimiter string) iter.Seq2[string, error] {
	if s.file == nil {
		return splitArgs(s.args, delimiter)
	}
	var r io.Reader = s.file
	if s.again != nil {
		r = io.NewSectionReader(s.again, s.start, math.MaxInt64-s.start)
	}
	if delimiter == "" {
		return lines(r)
	}
	return delimited(r, []byte(delimiter))
}

// splitArgs cuts arguments at the delimiter too, so that ::: "$(ls)" is a list.
func splitArgs(args []string, delimiter string) iter.Seq2[string, error] {
	if delimiter == "" {
		delimiter = "\n"
	}
	return func(yield func(string, error) bool) {
		for _, arg := range args {
			for value := range strings.SplitSeq(arg, delimiter) {
				if !yield(value, nil) {
					return
				}
			}
		}
	}
}
