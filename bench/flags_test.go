package main

import (
	"flag"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flyball-go/flyball/bench/workload"
)

func TestBadFlagsSayWhatIsWanted(t *testing.T) {
	for arg, want := range map[string]string{
		"-only=a,c": `"c": want one of [a b]`,
		"-reps=0":   "want from 1 to",
		"-load=NaN": "want from 1 to 10",
		"-time=5":   "want from 1s to 1m0s",
	} {
		fs := flags{flag.NewFlagSet("", flag.ContinueOnError)}
		fs.SetOutput(io.Discard)
		choose(fs, "only", "", []string{"a", "b"}, itself)
		fs.count("reps", 1, "")
		fs.number("load", 3, 1, 10, "")
		fs.duration("time", time.Second, time.Second, time.Minute, "")
		if err := fs.Parse([]string{arg}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", arg, err, want)
		}
	}
}

func TestGivenFlagsWinOverQuick(t *testing.T) {
	c := parseConfig([]string{"-seeds", "3,2-4", "-quick"})
	if !slices.Equal(c.seeds, []int{3, 2, 4}) || !slices.Equal(c.lengths, []time.Duration{time.Second}) || slices.Contains(c.families, workload.Shift) {
		t.Errorf("got %+v", c)
	}
}
