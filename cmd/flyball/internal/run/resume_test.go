package run

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/clitest"
)

func TestResumeRunsExactlyTheUndoneWork(t *testing.T) {
	for name, c := range map[string]struct{ args, before, after, want string }{
		"shrunk":            {"echo", "a b", "c d", "c d"},
		"inserted":          {"echo", "a b c", "a x b c d", "x d"},
		"reordered":         {"echo", "a b c", "d c a b", "d"},
		"repeated":          {"echo", "a a b", "b a b a a", "b a"},
		"quotes are text":   {"echo", "its", "it's its", "it's"},
		"numbers go on":     {"echo {#}{}", "1 2", "3 1 4 2", "33 44"},
		"slots":             {"-j2 echo {};:~{%}", "1 2 3 4", "4 5 3 2 1", "5"},
		"no input":          {"-n0 echo {#}", "a a", "a a a", "3"},
		"-X takes inputs":   {"-j2 -X echo", "a b c d", "x a b c y d", "x y"},
		"-X keeps rows":     {"-j1 -X --colsep , echo", "a,1", "a,2", "a 2"},
		"-n takes groups":   {"-n2 echo", "a b c d", "c d b a a b", "b a"},
		"the first of many": {"echo {1}{2} :::: - ::: x y", "a", "b a", "bx by"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, args := t.TempDir(), words("-k --joblog log --resume "+c.args)
			for i, step := range []struct{ list, want string }{{c.before, ""}, {c.after, c.want}, {c.after, ""}} {
				got := finish(t, ours(t, dir, args...), strings.ReplaceAll(step.list, " ", "\n"))
				if ran := strings.Join(strings.Fields(got.stdout), " "); got.code != 0 || i > 0 && ran != step.want {
					t.Fatalf("run %d gave %#v, want %q, with the log\n%s", i+1, got, step.want, readLog(dir))
				}
			}
		})
	}
}

func TestResumeKeepsTheNumbersOfAnUnchangedList(t *testing.T) {
	dir := t.TempDir()
	args := words("-k --joblog log --resume-failed test~-e~ok~-o~{#}~=~3~&&~echo~{#}{} ::: a b a")
	finish(t, ours(t, dir, args...), "")
	write(t, dir, "ok", "")
	if got := finish(t, ours(t, dir, args...), ""); got != (result{"1a\n2b\n", "", 0}) {
		t.Errorf("got %#v", got)
	}
}

func TestAChangedCommandIsNewWork(t *testing.T) {
	dir := t.TempDir()
	finish(t, ours(t, dir, words("--joblog log echo old ::: a")...), "")
	if got := finish(t, ours(t, dir, words("--joblog log --resume echo new ::: a")...), ""); got != (result{"new a\n", "", 0}) {
		t.Errorf("got %#v", got)
	}
}

func TestResumeKnowsAFileThatIsGone(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "-n", "")
	finish(t, ours(t, dir, words("--joblog log rm ::: -n")...), "")
	if got := finish(t, ours(t, dir, words("--joblog log --resume rm ::: -n")...), ""); got != (result{}) || strings.Count(readLog(dir), "\t0\t0\trm ./-n\n") != 1 {
		t.Errorf("got %#v, with the log\n%s", got, readLog(dir))
	}
}

func TestResumeOfAPipeRefusesAnotherInput(t *testing.T) {
	dir, args := t.TempDir(), words("-k --pipe -N1 --joblog log --resume cat")
	finish(t, ours(t, dir, args...), "a\nb\n")
	if got := finish(t, ours(t, dir, args...), "a\nx\nc\n"); got.code != 255 || got.stdout != "" || !strings.Contains(got.stderr, "block 2 is not") {
		t.Errorf("got %#v", got)
	}
	if got := finish(t, ours(t, dir, args...), "a\nb\nc\n"); got != (result{"c\n", "", 0}) {
		t.Errorf("got %#v", got)
	}
}

// Each sample was written by the command here, for all but the last input.
func TestResumeFromLogsThatGiveOnlyCommands(t *testing.T) {
	for _, tool := range []string{"flyball", "parallel-20221122"} {
		for name, c := range map[string]struct{ args, stdin, want string }{
			"quoted": {`-0 -j2 sh~-c~"echo~{}"~{#}~{%}`, "a b\x00tab\tbed\x00two\nlines\x00plain\x00new", "new\n"},
			"pipe":   {"--pipe -N1 cat", "a\nbb\nnew\n", "new\n"},
		} {
			log, err := os.ReadFile(filepath.Join("testdata", tool+"-"+name+".tsv"))
			if err != nil {
				t.Fatal(err)
			}
			dir := t.TempDir()
			write(t, dir, "log", string(log))
			got := finish(t, ours(t, dir, words("--joblog log --resume "+c.args)...), c.stdin)
			if got.stdout != c.want || got.code != 0 || strings.Contains(got.stderr, "only the size") != (name == "pipe") {
				t.Errorf("%s, %s: got %#v", tool, name, got)
			}
		}
	}
}

func TestOrderedOutputStopsAtAGap(t *testing.T) {
	// In the first run, 2 is still running when 3 has ended and 4 fails.
	const job = `test -e again || case {#} in 2) sleep 600;; 4) until grep -q '^1' log; do sleep 0.01; done; echo why >&2; exit 7;; esac; cat`
	const input = "a\nb\nc\nd\ne\n"
	for _, mode := range []string{"--group", "--line-buffer"} {
		dir := t.TempDir()
		args := append(words("-k -j2 --pipe -N1 --halt now,fail=1 --joblog log --resume "+mode), job)
		first := finish(t, ours(t, dir, args...), input)
		write(t, dir, "again", "")
		second := finish(t, ours(t, dir, args...), input)
		if first.stdout+second.stdout != input || first.code != 7 || !strings.Contains(first.stderr, "why\nflyball run: job 4 failed") {
			t.Errorf("%s gave %#v and %#v", mode, first, second)
		}
	}
}

func TestALogOnStandardOutputSharesItsFile(t *testing.T) {
	dir := t.TempDir()
	out, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	cmd := clitest.Command(t, words("run --joblog /dev/stdout echo ::: a")...)
	cmd.Stdout = out
	err = cmd.Run()
	if got := readLog(dir); err != nil || !strings.HasPrefix(got, "Seq\t") || !strings.Contains(got, "\na\n1\t") {
		t.Errorf("got %v, and %q", err, got)
	}
}

func TestTheWinnerOfARaceIsPrinted(t *testing.T) {
	got := finish(t, ours(t, "", words("-k -j2 --halt now,success=1 sleep~{};echo~{} ::: 600 0")...), "")
	if got.stdout != "0\n" || got.code != 0 {
		t.Errorf("got %#v", got)
	}
}
