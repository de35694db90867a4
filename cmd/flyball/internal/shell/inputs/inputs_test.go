package inputs

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func readFile(t *testing.T, f Flags, text string) string {
	f.Files = []string{filepath.Join(t.TempDir(), "list")}
	if err := os.WriteFile(f.Files[0], []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	list, err := f.Open(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer list.Close()
	var got string
	for input, err := range list.Read(func(names []string) { got += fmt.Sprint(names) }) {
		if err != nil {
			t.Fatal(err)
		}
		got += fmt.Sprintf("%q", input)
	}
	return got
}

func TestListsSavedOnWindows(t *testing.T) {
	f := Flags{Header: true, Columns: &Separator{char: ','}}
	for _, text := range []string{"a,b\n1,2\n", "\ufeffa,b\r\n1,2\r\n", "\na,b\n1,2", "\xff\xfea\x00,\x00b\x00\r\x00\n\x001\x00,\x002\x00"} {
		if got := readFile(t, f, text); got != `[a b]["1" "2"]` {
			t.Errorf("%q gave %s", text, got)
		}
	}
	if got := readFile(t, Flags{Null: true}, "\xff\xfea\r\n\x00b"); got != `["\xff\xfea\r\n"]["b"]` {
		t.Errorf("-0 gave %s", got)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("x"), len(p))), nil }

func TestEndlessRecordIsRefusedWithItsNumber(t *testing.T) {
	records := delimited(io.MultiReader(strings.NewReader("a\x00"), endless{}), []byte{0})
	if got := lastError(records); got != "input 2: it is longer than 64 MiB" {
		t.Errorf("got %s", got)
	}
	blocks := Blocks{Records: Lines(1, false), Size: fixed(10)}.Read(io.MultiReader(strings.NewReader("a\nb\n"), endless{}))
	if got := lastError(blocks); !strings.HasPrefix(got, "line 3: it is longer than 64 MiB") {
		t.Errorf("got %s", got)
	}
}

func fixed(size int) func(int64) int64 { return func(int64) int64 { return int64(size) } }

func lastError[T any](seq iter.Seq2[T, error]) (last string) {
	for _, err := range seq {
		last = fmt.Sprint(err)
	}
	return last
}

func FuzzDelimited(f *testing.F) {
	f.Add("a\x00\x00b", `\0`)
	f.Add("aabab", "ab")
	f.Add("a\t-\t", `\x09`)
	f.Fuzz(func(t *testing.T, text, flag string) {
		delimiter, err := Unescape(flag)
		if err != nil || delimiter == "" {
			return
		}
		want := strings.Split(text, delimiter)
		if want[len(want)-1] == "" {
			want = want[:len(want)-1]
		}
		var got []string
		for record, err := range delimited(iotest.HalfReader(strings.NewReader(text)), []byte(delimiter)) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, record)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func FuzzBlocks(f *testing.F) {
	f.Add("1\n22\n333333\n\n4", uint8(3), uint8(0))
	f.Add("1\n22\n333333\n\n4", uint8(0), uint8(2))
	f.Fuzz(func(t *testing.T, text string, size, count uint8) {
		b := Blocks{Records: Lines(1, false), Size: fixed(int(size) + 1), Count: int(count % 4)}
		var got string
		for piece, err := range b.Read(iotest.DataErrReader(strings.NewReader(text))) {
			block := piece.Data
			got += string(block)
			n, last := len(slices.Collect(bytes.Lines(block))), len(got) == len(text)
			if err != nil || n == 0 || !last && block[len(block)-1] != '\n' ||
				b.Count == 0 && n > 1 && len(block) > int(size)+1 || b.Count > 0 && n != b.Count && !last {
				t.Fatalf("got the block %q, %v", block, err)
			}
		}
		if got != text {
			t.Errorf("got %q", got)
		}
	})
}

func FuzzBlocksOfCSVHoldWholeRows(f *testing.F) {
	f.Add("x\ny", "\"\n\"", uint8(3), uint8(0))
	f.Add("a,\"\nb", "\r\n", uint8(20), uint8(0))
	f.Add("\n\n\n", "5\" disk", uint8(0), uint8(2))
	f.Fuzz(func(t *testing.T, a, b string, size, count uint8) {
		quote := func(cell string) string { return `"` + strings.ReplaceAll(cell, `"`, `""`) + `"` }
		header, row := quote(b)+";h\n", quote(a)+`;5" disk;`+quote(b)+"\r\n"
		blocks := Blocks{Records: Lines(1, true), Size: fixed(int(size) + 1), Count: int(count % 4), Header: 1, CSV: true}
		rows := 0
		for piece, err := range blocks.Read(iotest.HalfReader(strings.NewReader(header + strings.Repeat(row, 6)))) {
			block := slices.Concat(piece.Header, piece.Data)
			n := (len(block) - len(header)) / len(row)
			if err != nil || string(block) != header+strings.Repeat(row, n) || blocks.Count > 0 && n != blocks.Count {
				t.Fatalf("got the block %q, %v", block, err)
			}
			rows += n
		}
		if rows != 6 {
			t.Errorf("got %d rows", rows)
		}
	})
}
