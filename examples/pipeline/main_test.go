package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
)

func tree(t *testing.T, files map[string]string) string {
	dir, fsys := t.TempDir(), fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, fsys); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestCountsImports(t *testing.T) {
	var stdout, stderr strings.Builder
	err := run(t.Context(), tree(t, map[string]string{
		"a.go":          `package a; import ("os"; "io")`,
		"b/b.go":        `package b; import (. "os"; "fmt")`,
		"notes.txt":     "not Go",
		"testdata/c.go": "not Go",
	}), &stdout, &stderr)
	if want := "     2 os\n     1 fmt\n     1 io\n"; err != nil || stdout.String() != want {
		t.Errorf("got %q, %v, want %q", &stdout, err, want)
	}
	if !regexp.MustCompile(`^read: .+\nparse: .+\naggregate: .+\n$`).MatchString(stderr.String()) {
		t.Errorf("the stages are %q", &stderr)
	}
}

func TestReportsErrors(t *testing.T) {
	dir := tree(t, map[string]string{"broken.go": "not Go"})
	if err := run(t.Context(), dir, io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), "broken.go:1") {
		t.Errorf("a broken file gave %v", err)
	}
	if err := run(t.Context(), filepath.Join(dir, "missing"), io.Discard, io.Discard); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing directory gave %v", err)
	}
}
