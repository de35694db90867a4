package run

import (
	"strings"
	"testing"
)

func TestHeader(t *testing.T) {
	got := finish(t, ours(t, "", "--header", ":", "for x in {a}; do echo $x {b}; done"), "a\tB\n1\t2\n")
	if got.stdout != "1 {b}\n" || !strings.Contains(got.stderr, `{b} is left as it is, since the header's columns are ["a" "B"]`) {
		t.Errorf("got %#v", got)
	}
}
