package main

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
)

func TestPrintsWhatFinished(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("FLYBALL_LIMIT", "1")
	if err := os.WriteFile("a", []byte("abc"), 0o600); err != nil {
		t.Fatal(err)
	}
	var stdout, stderr strings.Builder
	err := run(t.Context(), []string{"a", "missing", "a", "a"}, &stdout, &stderr)
	if want := "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  a\n"; stdout.String() != want || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %q, %v", &stdout, err)
	}
	if want := "\r[====================                    ] 2 of 4\n"; !strings.HasSuffix(stderr.String(), want) {
		t.Errorf("the bar is %q", &stderr)
	}
}
