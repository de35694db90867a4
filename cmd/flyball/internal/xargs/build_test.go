package xargs

import (
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/argmax"
)

func collect(c *config, in io.Reader, osLimit int) (lines [][]string, items []string, err error) {
	for args, err := range commandLines(c, in, osLimit) {
		if err != nil {
			return lines, items, err
		}
		lines, items = append(lines, args), append(items, args[len(c.command):]...)
	}
	return lines, items, nil
}

func TestLinesKeepToTheLimitOfTheOS(t *testing.T) {
	lines, _, err := collect(mustParse(t), strings.NewReader("a b c d e"), argmax.Cost("echo")+2*argmax.Cost("a"))
	if want := [][]string{{"echo", "a", "b"}, {"echo", "c", "d"}, {"echo", "e"}}; err != nil || !slices.EqualFunc(lines, want, slices.Equal) {
		t.Errorf("got %q, %v", lines, err)
	}
}

func TestAListSavedOnWindowsIsTheSameList(t *testing.T) {
	for _, text := range []string{"a \r\nb\r\n\r\nc\r\n", "\ufeffa \nb\nc", "\xff\xfea\x00 \x00\r\x00\n\x00b\x00\r\x00\n\x00c\x00"} {
		lines, _, err := collect(mustParse(t, "-L1"), strings.NewReader(text), math.MaxInt)
		if want := [][]string{{"echo", "a", "b"}, {"echo", "c"}}; err != nil || !slices.EqualFunc(lines, want, slices.Equal) {
			t.Errorf("%q gave %q, %v", text, lines, err)
		}
	}
}

func TestBadInputIsReportedAfterWhatCameBefore(t *testing.T) {
	for want, rest := range map[string]io.Reader{
		`line 3: unmatched '`:         strings.NewReader("\nit's\n"),
		"line 2: an item is too long": strings.NewReader(strings.Repeat("x", 1<<20)),
		io.ErrClosedPipe.Error():      io.MultiReader(strings.NewReader("torn"), iotest.ErrReader(io.ErrClosedPipe)),
	} {
		_, items, err := collect(mustParse(t), io.MultiReader(strings.NewReader("a\n"), rest), math.MaxInt)
		if err == nil || !strings.Contains(err.Error(), want) || !slices.Equal(items, []string{"a"}) {
			t.Errorf("got %q, %v; want a, then %q", items, err, want)
		}
	}
}

// Any input gives lines that fit, and the items that it gives survive being escaped and read again.
func FuzzSplit(f *testing.F) {
	f.Add("a 'b c' \"d\\\" e\\ f \n\n''\n\xff\x00", uint8(0), uint8(30))
	f.Add("a,,b\nE\n{}", uint8(4), uint8(12))
	modes := []string{"-r", "-n2", "-L2", "-EE", "-d,", "-0", "-xn3", "-Io"}
	f.Fuzz(func(t *testing.T, input string, mode, size uint8) {
		c := mustParse(t, modes[int(mode)%len(modes)], "echo", "oo")
		c.size = int(size)
		lines, items, _ := collect(c, iotest.OneByteReader(strings.NewReader(input)), math.MaxInt)
		for _, args := range lines {
			if line := strings.Join(args, " "); len(line) >= c.size || strings.Contains(line, "\x00") {
				t.Fatalf("%q can't be a command line of %d bytes", args, c.size)
			}
		}
		var escaped []byte
		for _, text := range items {
			for _, b := range []byte(text) {
				escaped = append(escaped, '\\', b)
			}
			escaped = append(escaped, "'' "...)
		}
		if _, again, err := collect(mustParse(t), strings.NewReader(string(escaped)), math.MaxInt); err != nil || !slices.Equal(again, items) {
			t.Fatalf("%q came back as %q, %v", items, again, err)
		}
	})
}

func BenchmarkCommandLines(b *testing.B) {
	input, c := strings.Repeat("some/directory/file.txt\n", 100_000), mustParse(b)
	b.SetBytes(int64(len(input)))
	for b.Loop() {
		for _, err := range commandLines(c, strings.NewReader(input), math.MaxInt) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
