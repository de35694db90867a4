//go:build linux || darwin

package main

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestAgreesWithGNUGrep(t *testing.T) {
	version, _ := exec.CommandContext(t.Context(), "grep", "--version").Output()
	if !strings.HasPrefix(string(version), "grep (GNU grep)") {
		t.Skip("not compared: GNU grep is not the grep on PATH")
	}
	t.Setenv("LC_ALL", "C")
	enter(t, map[string]string{
		"tree/plain":          "needle\nhay\n\na needle, a needle\n-v a.c\n",
		"tree/.hidden/a b:c":  "needle",
		"tree/deep/er/crlf":   "hay\r\nneedle\r\n",
		"tree/latin1":         "caf\xe9 needle\n",
		"tree/binary":         "needle\n\x00",
		"tree/empty":          "",
		"tree/long":           strings.Repeat("x", 1<<20) + "needle\nneedle\n",
		"tree/many":           strings.Repeat("hay\nhay\nneedle\n", 10_000),
		"outside/only-linked": "needle\n",
	})
	for link, target := range map[string]string{
		"link": "tree", "tree/dir": "../outside", "tree/file": "plain", "tree/loop": ".", "tree/broken": "nowhere",
	} {
		must(t, os.Symlink(target, link))
	}
	must(t, syscall.Mkfifo("tree/fifo", 0o600))

	compare := func(pattern, dir string) {
		cmd := exec.CommandContext(t.Context(), "grep", "-rIFn", "--", pattern, dir)
		want, _ := cmd.Output() // the exit code is compared
		got, _, code := grep(t, pattern, dir)
		if got != sorted(string(want)) || code != cmd.ProcessState.ExitCode() {
			t.Errorf("grep %q %q: got %d, %.200q, want %d, %.200q",
				pattern, dir, code, got, cmd.ProcessState.ExitCode(), sorted(string(want)))
		}
	}
	for _, pattern := range []string{"", "absent", "-v", "a.c", "\xe9", "e\r", "caf\n-v"} {
		compare(pattern, "tree")
	}
	for _, dir := range []string{".", "./tree", "tree/", "tree//", "link", "tree/dir/..", "tree/file", "tree/binary", "tree/broken", ""} {
		compare("needle", dir)
	}
}
