package lines

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"
	"unicode/utf8"
)

func readAll(r io.Reader) (all []string, err error) {
	for line, e := range Read(r) {
		if err = e; e == nil {
			all = append(all, line)
		}
	}
	return all, err
}

func widen(text string, order binary.AppendByteOrder) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		b = order.AppendUint16(b, unit)
	}
	return string(b)
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{"", "\n", "a", "a\rb\r\rc\r", "a\r\n\nb\r", "a\rb\r\r\n", "\xef\xbb", "\xff\n", "é😀\n\ufffd", "\xff\xfe\x00", strings.Repeat("x", 70_000) + "\r\ny"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var want []string
		clean := text
		if !strings.Contains(text, "\n") {
			clean = strings.ReplaceAll(text, "\r", "\n")
		}
		for line := range strings.Lines(clean) {
			want = append(want, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		}
		forms := []string{"\ufeff" + text}
		if !strings.HasPrefix(text, "\ufeff") && !strings.HasPrefix(text, "\xff\xfe") && !strings.HasPrefix(text, "\xfe\xff") {
			forms = append(forms, text)
		}
		if utf8.ValidString(text) {
			forms = append(forms, widen(text, binary.LittleEndian), widen(text, binary.BigEndian))
		}
		for _, form := range forms {
			for _, r := range []io.Reader{strings.NewReader(form), iotest.DataErrReader(iotest.HalfReader(strings.NewReader(form)))} {
				if got, err := readAll(r); err != nil || !slices.Equal(got, want) {
					t.Fatalf("%q gave %q, %v, want %q", form, got, err, want)
				}
			}
		}
	})
}

func TestErrorsGiveTheLine(t *testing.T) {
	errDisk, wide := errors.New("disk"), widen("a\n", binary.BigEndian)
	for _, c := range []struct {
		text      string
		end, want error
		line      string
	}{
		{"", errDisk, errDisk, "line 1:"},
		{"\xef\xbb", errDisk, errDisk, "line 1:"},
		{"a\nb", errDisk, errDisk, "line 2:"},
		{wide + "\xd8\x00", errDisk, errDisk, "line 2:"},
		{wide + "\x00", io.EOF, errUTF16, "line 2:"},
		{wide + "\xd8\x00", io.EOF, errUTF16, "line 2:"},
		{wide + "\xdc\x00\x00a", io.EOF, errUTF16, "line 2:"},
	} {
		_, err := readAll(io.MultiReader(strings.NewReader(c.text), iotest.ErrReader(c.end)))
		if !errors.Is(err, c.want) || !strings.HasPrefix(err.Error(), c.line) {
			t.Errorf("%q gave %v, want %s %v", c.text, err, c.line, c.want)
		}
	}
}

// zeros is a line that never ends.
type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestEndlessLineIsAnError(t *testing.T) {
	if _, err := readAll(zeros{}); err == nil || !strings.Contains(err.Error(), "64 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestShortFirstLineNeedsNoFurtherRead(t *testing.T) {
	rest := strings.NewReader("more")
	for line, err := range Read(io.MultiReader(strings.NewReader("\n"), rest)) {
		if line != "" || err != nil || rest.Len() != 4 {
			t.Errorf("got %q, %v, with %d bytes unread", line, err, rest.Len())
		}
		break
	}
}
