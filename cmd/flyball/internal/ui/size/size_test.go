package size

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

var _ pflag.Value = new(Bytes)

func TestParse(t *testing.T) {
	for s, want := range map[string]int64{
		"0": 0, "512": 512, "010": 10, "7B": 7, "1K": 1 << 10, "1k": 1000, "1ki": 1 << 10, "2KiB": 2 << 10,
		"3kB": 3000, "10MB": 10 << 20, "10m": 10e6, "1.5G": 3 << 29, ".5 T": 1 << 39, "4.35m": 4350000,
		"1.0001k": 1000, "7E": 7 << 60, "9223372036854775807": 1<<63 - 1,
	} {
		if got, err := Parse(s); got != want || err != nil {
			t.Errorf("Parse(%q) = %d, %v; want %d", s, got, err, want)
		}
	}
	for _, s := range []string{"", "K", "-1", "1X", "1iB", "1,5G", "1e3", "1KK", "0x10", "8E"} {
		if _, err := Parse(s); err == nil || !strings.Contains(err.Error(), `"`+s+`"`) {
			t.Errorf("Parse(%q): error %v; want one that names it", s, err)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	for _, s := range []string{"0", "1.5G", "1000k", "4EiB"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		var first, second Bytes
		if first.Set(s) != nil {
			return
		}
		if err := second.Set(first.String()); err != nil || first != second || first < 0 {
			t.Errorf("%q is %d, written as %v, read back as %d, %v", s, first, first, second, err)
		}
	})
}
