package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// enter makes a directory of files and changes into it.
func enter(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func sorted(text string) string {
	return strings.Join(slices.Sorted(strings.Lines(text)), "")
}

func grep(t *testing.T, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out, errs strings.Builder
	code = run(t.Context(), args, &out, &errs)
	return sorted(out.String()), errs.String(), code
}

func TestRun(t *testing.T) {
	enter(t, map[string]string{"d/a": "hay\nneedle\n", "d/e/b": "needles", "d/binary": "needle\x00"})
	const summary = ` files in \S+ at a concurrency of [1-9]\d*\n$`
	for _, c := range []struct {
		args, stdout, stderr string
		code                 int
	}{
		{"needle d", "d/a:2:needle\nd/e/b:1:needles\n", "^3" + summary, 0},
		{"needle d/a", "2:needle\n", "^1" + summary, 0},
		{"pin d", "", "^3" + summary, 1},
		{"needle missing", "", "^grep: .*missing.*\n0" + summary, 2},
		{"needle", "", "^usage: ", 2},
	} {
		stdout, stderr, code := grep(t, strings.Fields(c.args)...)
		if stdout != c.stdout || !regexp.MustCompile(c.stderr).MatchString(stderr) || code != c.code {
			t.Errorf("grep %s: got %q, %q, %d, want %q, %q, %d", c.args, stdout, stderr, code, c.stdout, c.stderr, c.code)
		}
	}
}

func TestUnreadableFileIsReportedAndSearchGoesOn(t *testing.T) {
	enter(t, map[string]string{"locked": "needle\n", "open": "needle\n"})
	must(t, os.Chmod("locked", 0))
	if _, err := os.ReadFile("locked"); err == nil {
		t.Skip("this user can read any file")
	}
	stdout, stderr, code := grep(t, "needle", ".")
	if stdout != "./open:1:needle\n" || !strings.Contains(stderr, "./locked: permission denied") || code != 2 {
		t.Errorf("got %q, %q, %d", stdout, stderr, code)
	}
}

func TestOwnOutputIsReportedAndSearchGoesOn(t *testing.T) {
	enter(t, map[string]string{"z": "needle\n"})
	out, err := os.Create("found")
	must(t, err)
	defer out.Close()
	var stderr strings.Builder
	code := run(t.Context(), []string{"needle", "."}, out, &stderr)
	found, err := os.ReadFile("found")
	must(t, err)
	if string(found) != "./z:1:needle\n" || !strings.Contains(stderr.String(), "also the output") || code != 2 {
		t.Errorf("got %q, %q, %d", found, stderr.String(), code)
	}
}

func TestFailedOutputIsReportedOnce(t *testing.T) {
	enter(t, map[string]string{"a": "needle\n", "b": "needle\n", "c": "needle\n"})
	var full io.Writer = writerFunc(func([]byte) (int, error) { return 0, errors.New("disk full") })
	var stderr strings.Builder
	code := run(t.Context(), []string{"needle", "."}, full, &stderr)
	if strings.Count(stderr.String(), "disk full") != 1 || code != 2 {
		t.Errorf("got %q, %d", stderr.String(), code)
	}
}
