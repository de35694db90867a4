//go:build unix

package xargs

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// wide returns flyball xargs with no -P, held at four commands at once.
func wide(t *testing.T, args ...string) *exec.Cmd {
	cmd := command(t, args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(cmd.Env, "FLYBALL_LIMIT=4")
	return cmd
}

func TestCommandsOverlapOnlyWhenTheListIsGrouped(t *testing.T) {
	const alone = `mkdir lock && sleep 0.02 && rmdir lock`
	for _, flags := range []string{"-s70", "-s70 --max-jobs=4"} {
		if r, stderr := observe(t, wide(t, append(strings.Fields(flags), "sh", "-c", alone)...), strings.Join(numbers(20), " ")); r.Code != 0 {
			t.Errorf("%s: exit %d: %s", flags, r.Code, stderr)
		}
	}
	for _, flags := range []string{"-n1", "-L1", "-l", "-i"} { // each waits for the other
		const meet = `touch $$; until [ $(ls | wc -l) = 2 ]; do sleep 0.01; done`
		if r, stderr := observe(t, wide(t, flags, "sh", "-c", meet), "a\nb\n"); r.Code != 0 {
			t.Errorf("%s: exit %d: %s", flags, r.Code, stderr)
		}
	}
}

// Each command but the last waits for the next to end.
const backwards = `[ $0 = 3 ] || until [ -e $(($0+1)) ]; do sleep 0.01; done; trap 'touch $0' EXIT; `

func TestOutputIsWholeAndInOrder(t *testing.T) {
	r, stderr := observe(t, wide(t, "-n1", "sh", "-c", backwards+`yes $0 | head -n 100000; printf end`), "1 2 3")
	var want string
	for _, item := range []string{"1\n", "2\n", "3\n"} {
		want += strings.Repeat(item, 100_000) + "end"
	}
	if r.Stdout != want || r.Code != 0 {
		t.Errorf("exit %d, %d bytes: %s", r.Code, len(r.Stdout), stderr)
	}
}

func TestOneFileForBothStreamsKeepsTheirOrder(t *testing.T) {
	script := filepath.Join(t.TempDir(), "job")
	if err := os.WriteFile(script, []byte(strings.ReplaceAll(backwards, "$0", "$1")+"echo a; echo b >&2; echo c"), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := wide(t, "-tn1", "sh", script)
	cmd.Stdin = strings.NewReader("2 3")
	want := traceLine([]string{"sh", script, "2"}, true) + "a\nb\nc\n" + traceLine([]string{"sh", script, "3"}, true) + "a\nb\nc\n"
	if got, err := cmd.CombinedOutput(); string(got) != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestNothingIsPrintedPastAnAbort(t *testing.T) {
	for end, code := range map[string]int{"exit 255": exitAborted, "touch 2; kill -9 $$": exitKilled} {
		// The failure of 3 does not count, as plain xargs would never have run it.
		r, stderr := observe(t, wide(t, "-n1", "sh", "-c", backwards+`echo $0; case $0 in 2) `+end+`;; 3) exit 1;; esac`), "1 2 3")
		if r.Stdout != "1\n2\n" || r.Code != code || !strings.Contains(stderr, "left out: 1") {
			t.Errorf("%s gave %#v, %q", end, r, stderr)
		}
	}
}

func TestTheOldestCommandStreams(t *testing.T) {
	cmd := wide(t, "-n1", "sh", "-c", `printf $0; until [ -e $0 ]; do sleep 0.01; done`)
	cmd.Stdin = strings.NewReader("a b")
	out, _ := started(t, cmd)
	for _, want := range []string{"a", "b"} {
		if got, err := out.ReadByte(); string(rune(got)) != want {
			t.Errorf("got %q, %v, want %s", got, err, want)
		}
		if err := os.WriteFile(filepath.Join(cmd.Dir, want), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if rest, _ := io.ReadAll(out); cmd.Wait() != nil || len(rest) > 0 {
		t.Errorf("%v, with %q", cmd.ProcessState, rest)
	}
}

func TestCommandsReadASharedInputInTurn(t *testing.T) {
	cmd := wide(t, "-a", "items", "-n1", "sh", "-c", `[ $0 = a ] && sleep 0.1; read line; echo $0$line`)
	if err := os.WriteFile(filepath.Join(cmd.Dir, "items"), []byte("a b"), 0o600); err != nil {
		t.Fatal(err)
	}
	if r, _ := observe(t, cmd, "1\n2\n"); r.Stdout != "a1\nb2\n" {
		t.Errorf("got %#v", r)
	}
}
