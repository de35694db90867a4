package run

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/clitest"
)

// withSSH gives cmd an ssh that runs its command here, joined as the real one joins it.
func withSSH(t *testing.T, cmd *exec.Cmd) *exec.Cmd {
	bin := t.TempDir()
	write(t, bin, "ssh", "#!/bin/sh\nshift; exec sh -c \"$*\"\n")
	cmd.Env = append(cmd.Env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	return cmd
}

func TestAnInnerShellRemovesTheRightFile(t *testing.T) {
	for _, command := range [][]string{
		{`ssh host "rm {}"`}, {"ssh", "host", "rm"}, {`sh -c "rm '{}'"`}, {"-q", "sh", "-c", "rm {}"}, {"-X", `ssh host "rm ./{}"`},
	} {
		dir := t.TempDir()
		inputs := []string{"old data", "x;touch y", "it's", "-f"}
		for _, name := range append(inputs, "old") {
			write(t, dir, name, "")
		}
		got := finish(t, withSSH(t, ours(t, dir, slices.Concat(command, []string{":::"}, inputs)...)), "")
		if left, _ := filepath.Glob(dir + "/*"); got != (result{}) || len(left) != 1 || filepath.Base(left[0]) != "old" {
			t.Errorf("%q gave %#v and left %q", command, got, left)
		}
	}
}

func TestInnerShellsAgainstGNUParallel(t *testing.T) {
	clitest.NeedGNU(t, "parallel")
	const names = "plain\nold data\nx;touch y\n*\n"
	for _, c := range []struct{ command, stdin string }{
		{`sh -c "printf '[%s]' {}"`, names},
		{`ssh host "printf '[%s]' {} {.}.z"`, names},
		{`sh -c 'printf "[%s]" "$1"' sh {}`, names + "it's $x\n"},
		{`sh -c "echo '{}'"`, "plain\nold data\n"},
		{"sh -c {}", "echo a; echo 'b  c'\n"},
		{"ssh host", "echo a; echo 'b  c'\n"},
	} {
		got := finish(t, withSSH(t, ours(t, t.TempDir(), "-k", c.command)), c.stdin)
		if want := finish(t, withSSH(t, theirs(t, t.TempDir(), "-k", c.command)), c.stdin); got != want {
			t.Errorf("%s\n got %#v\nwant %#v", c.command, got, want)
		}
	}
}

func TestLongListsAreSplitToFitAnInnerShell(t *testing.T) {
	prefix := strings.Repeat("dir/", 20)
	got := finish(t, ours(t, "", "-kXj1", `sh -c "printf '%s\n' '`+prefix+`{}'"`), strings.Repeat("it's\n", 5000))
	if got.stdout != strings.Repeat(prefix+"it's\n", 5000) || got.code != 0 {
		t.Errorf("got %d bytes, %q and code %d", len(got.stdout), got.stderr, got.code)
	}
}
