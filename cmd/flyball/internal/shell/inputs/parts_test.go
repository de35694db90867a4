package inputs

import (
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func FuzzBlocksAreCutOnlyAtBorders(f *testing.F) {
	f.Add(">a\nx>y\n>b\n\n>c", "\n", ">", uint8(2), false)
	f.Add(">a>>bb>", "", ">", uint8(0), false)
	f.Add("abcdef", "", "", uint8(1), false)
	f.Add("a\n@b\nc@\n@d\n@e", "\n", "@", uint8(1), true)
	f.Fuzz(func(t *testing.T, text, end, start string, size uint8, pattern bool) {
		records, err := Border{end, start, pattern}.Records()
		if err != nil {
			return
		}
		name := filepath.Join(t.TempDir(), "in")
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		whole, err := OpenWhole(name)
		if err != nil {
			t.Fatal(err)
		}
		defer whole.File.Close()
		b := Blocks{Records: records, Size: fixed(int(size) + 1)}
		for _, blocks := range []iter.Seq2[Block, error]{b.Parts(whole), b.Read(strings.NewReader(text))} {
			var got string
			for block, err := range blocks {
				if block.Part != nil {
					block.Data, err = io.ReadAll(block.Part.Reader())
				}
				atBorder := got == "" || pattern || strings.HasSuffix(got, end) && strings.HasPrefix(text[len(got):], start)
				if err != nil || len(block.Data) == 0 || !atBorder {
					t.Fatalf("after %q came %q, %v", got, block.Data, err)
				}
				got += string(block.Data)
			}
			if got != text {
				t.Errorf("got %q", got)
			}
		}
	})
}

func TestAHeaderThatWouldTakeAllTheLinesIsRefused(t *testing.T) {
	b := Blocks{Records: Lines(1, true), Size: fixed(4), Header: 1, CSV: true}
	var last error
	for _, err := range b.Read(strings.NewReader("name\ra\rb\r")) {
		last = err
	}
	if !errors.Is(last, errLoneCR) {
		t.Errorf("got %v", last)
	}
}
