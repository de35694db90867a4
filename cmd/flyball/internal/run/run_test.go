package run

import (
	"bufio"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/clitest"
)

func TestRefusals(t *testing.T) {
	for args, want := range map[string]string{
		"--sshlogin x echo":                    "--sshlogin is not supported",
		"-kS x echo":                           "-S is not supported. To share jobs among machines use `flyball queue`",
		"echo {=$_++=}":                        "flyball runs no Perl",
		"--timeout 200% echo":                  "--timeout",
		"--header 2 echo":                      "only --header :",
		"--pipepart cat":                       "--pipepart needs files",
		"--pipepart -a . cat":                  "use --pipe",
		"--pipe --block -2 cat":                "needs --pipepart",
		"--pipe --plus echo {##}":              "number of jobs is unknown",
		"--pipe --regexp --recend ( cat":       "missing closing )",
		"--pipe --round-robin --retries 2 cat": "can't give a job its blocks again",
		"--compress --files echo":              "--compress is not supported",
		"--tmpdir none echo":                   "none is not a folder",
		"--retry-failed --joblog none":         "no such job log",
		"--rate 5 echo":                        "not a rate",
		"--minversion 20990101":                "follows GNU parallel",
		"--resume echo":                        "need --joblog",
		"--resume --shuf --results o echo":     "needs --joblog beside --shuf",
		"--pipe -0 cat":                        "--pipe",
		"--max-slowdown 1 echo":                "want a factor above 1",
		"-j2 --max-slowdown 3 echo":            "--max-slowdown caps",
		"-j2 --max-jobs 3 echo":                "one or the other",
		"--halt now,fail=0 echo":               "--halt",
		"--overload-exit 0 echo":               "--overload-exit",
		"echo~'{}":                             "not valid shell code",
		"--header : echo ${a} {1}":             "{a} can't be quoted",
	} {
		got := finish(t, ours(t, "", words(args)...), "a\nb\n")
		if got.code != 255 || got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("%s gave %#v, want %q", args, got, want)
		}
	}
}

func TestOverloadedJobsAreRetriedAndTheirOutputDropped(t *testing.T) {
	got := finish(t, ours(t, t.TempDir(), "-k", "--overload-exit", "9,75",
		"echo try >>{}; n=$(grep -c . {}); echo {}$n; echo $n >&2; test $n = 3 || exit 75", ":::", "a", "b"), "")
	if got != (result{"a3\nb3\n", "3\n3\n", 0}) {
		t.Errorf("got %#v", got)
	}
}

func TestAnInputThatCannotRunFailsOnlyItsJob(t *testing.T) {
	got := finish(t, ours(t, "", "-k", "echo {} | cat"), "a\n"+strings.Repeat("x", 3<<20)+"\nb\x00\nc\n")
	if got.stdout != "a\nc\n" || got.code != 2 || !strings.Contains(got.stderr, "job 2: its command line") || !strings.Contains(got.stderr, "job 3: the input holds a NUL") {
		t.Errorf("got %#v", got)
	}
}

func TestRecording(t *testing.T) {
	dir := t.TempDir()
	for range 2 {
		finish(t, ours(t, dir, "--record", "r.jsonl", "true", ":::", "a"), "")
	}
	if text, _ := os.ReadFile(dir + "/r.jsonl"); strings.Count(string(text), `"starting"`) != 1 {
		t.Errorf("recorded %s", text)
	}
	if got := finish(t, ours(t, dir, "--record", "no/r", "echo", ":::", "a"), ""); got.stdout != "" || !strings.Contains(got.stderr, "--record: open no/r") {
		t.Errorf("got %#v", got)
	}
}

func TestMemfree(t *testing.T) {
	if flyball.ReadMachine().FreeMemory == math.MaxInt64 {
		t.Skip("the available memory is not known here")
	}
	if got := finish(t, ours(t, "", words("--memfree 1K echo ::: a")...), ""); got != (result{"a\n", "", 0}) {
		t.Errorf("got %#v", got)
	}
	cmd := ours(t, "", words("--memfree 900T echo~ran>&2 ::: a")...)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
	said, _ := bufio.NewReader(stderr).ReadString('\n')
	_, _ = cmd.Process.Kill(), cmd.Wait()
	if !strings.Contains(said, "waiting until 943718400 MiB") {
		t.Errorf("it said %q", said)
	}
}

func TestDelay(t *testing.T) {
	began := time.Now()
	got := finish(t, ours(t, "", words("-kj3 --delay 0.1 echo ::: a b c")...), "")
	if took := time.Since(began); got != (result{"a\nb\nc\n", "", 0}) || took < 200*time.Millisecond {
		t.Errorf("got %#v in %v", got, took)
	}
}

func TestLongListsAreSplitToFit(t *testing.T) {
	list := strings.Repeat("it's a long name\n", 20_000)
	got := finish(t, ours(t, "", "-kX", `printf '%s\n' {} | cat`), list)
	if got.stdout != list || got.code != 0 {
		t.Errorf("got %d bytes, %q and code %d", len(got.stdout), got.stderr, got.code)
	}
}

func TestExportedFunctionsOfTheCallingShell(t *testing.T) {
	clitest.Need(t, "bash")
	cmd := ours(t, "", "ls", ":::", "a b")
	through(t, cmd, "bash", `unset PARALLEL_SHELL; ls() { echo "<$1>"; }; export -f ls; SHELL=/bin/sh "$@"; exit`)
	if got := finish(t, cmd, ""); got != (result{"<a b>\n", "", 0}) {
		t.Errorf("got %#v", got)
	}
}

func TestFullDisk(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("needs /dev/full")
	}
	defer full.Close()
	dir := t.TempDir()
	cmd := ours(t, dir, words("--joblog log echo ::: a b")...)
	cmd.Stdout = full
	for _, got := range []result{finish(t, cmd, ""), finish(t, ours(t, dir, words("--joblog /dev/full echo ::: a")...), "")} {
		if got.code != 255 || !strings.Contains(got.stderr, "no space left") {
			t.Errorf("got %#v", got)
		}
	}
	if log := readLog(dir); strings.Count(log, "\n") != 1 {
		t.Errorf("a job whose output was lost is in the log:\n%s", log)
	}
}

func FuzzHalt(f *testing.F) {
	f.Add("now,fail=2%")
	f.Add("20%")
	f.Fuzz(func(t *testing.T, s string) {
		if h, err := parseHalt(s); err == nil && h.on != "" && (h.count > 0) == (h.percent > 0) {
			t.Errorf("a halt of %+v", h)
		}
	})
}

func TestAShortLastJobEmptiesNoWord(t *testing.T) {
	for args, want := range map[string]result{
		"-k -N2 echo out/{1} out/{2}":               {"out/a out/b\n", "{2} would be empty", 255},
		"-k -N2 --allow-empty echo out/{1} out/{2}": {"out/a out/b\nout/c out/\n", "", 0},
		"-k -N2 echo {1} {2}":                       {"a b\nc\n", "", 0},
	} {
		got := finish(t, ours(t, "", words(args)...), "a\nb\nc\n")
		if got.stdout != want.stdout || got.code != want.code || !strings.Contains(got.stderr, want.stderr) {
			t.Errorf("%s gave %#v", args, got)
		}
	}
}

func TestAJobThatIsAlwaysRefusedFails(t *testing.T) {
	t.Parallel()
	got := finish(t, ours(t, "", words("-j1 --overload-exit 75 echo~{};exit~75 ::: a")...), "")
	if got.stdout != "a\n" || got.code != 1 || !strings.Contains(got.stderr, "job 1 was refused 11 times") {
		t.Errorf("got %#v", got)
	}
}

func TestRateHoldsBesideAFixedLimitAndForRetries(t *testing.T) {
	t.Parallel()
	began := time.Now()
	got := finish(t, ours(t, "", words("-j9 --rate 10/s --retries 2 false ::: a b")...), "")
	if took := time.Since(began); got.code != 2 || took < 300*time.Millisecond {
		t.Errorf("got %#v in %v", got, took)
	}
}

func TestOptionsFromTheEnvironment(t *testing.T) {
	for _, c := range []struct {
		env, args string
		want      result
	}{
		{"-j4 --tag", "--max-jobs 2 echo", result{"a\ta\n", "", 0}},
		{"--tagstring x\necho", "--tagstring y b", result{"y\tb a\n", "", 0}},
		{"4", "echo", result{"a\n", "$PARALLEL is ignored", 0}},
		{"-S host", "echo", result{"", "$PARALLEL, which --plain leaves out: -S is not", 255}},
		{"-S host", "--plain echo", result{"a\n", "", 0}},
	} {
		cmd := ours(t, "", words(c.args)...)
		cmd.Env = append(cmd.Env, "PARALLEL="+c.env)
		if got := finish(t, cmd, "a\n"); got.stdout != c.want.stdout || got.code != c.want.code || !strings.Contains(got.stderr, c.want.stderr) {
			t.Errorf("%q and %s gave %#v", c.env, c.args, got)
		}
	}
}

func TestLabelsAreNoCode(t *testing.T) {
	dir := t.TempDir()
	got := finish(t, ours(t, dir, words(`-0 --tagstring {} --wd in/{} --results -.json --nice 1 echo~"${PWD##*/}"~#{}`)...), "$(touch pwned); 'x")
	if !strings.Contains(got.stdout, `"Stdout": "$(touch pwned); 'x\u000a"`) || len(filesIn(t, dir)) != 3 {
		t.Errorf("got %#v, and %q", got, filesIn(t, dir))
	}
}

func TestRetryFailedKeepsWhatResumeGoesBy(t *testing.T) {
	dir, args := t.TempDir(), words("-j1 --joblog log --resume-failed echo~{#};test~-e~{} ::: log a")
	finish(t, ours(t, dir, args...), "")
	write(t, dir, "a", "")
	retried := finish(t, ours(t, dir, words("--joblog log --retry-failed")...), "")
	if resumed := finish(t, ours(t, dir, args...), ""); retried != (result{"2\n", "", 0}) || resumed != (result{}) {
		t.Errorf("got %#v and %#v", retried, resumed)
	}
}

func TestOneAtATimeIsPrintedBeforeTheNextStarts(t *testing.T) {
	cmd := ours(t, t.TempDir(), "-j1", ":::", "head -c 1000000 /dev/zero", "test -e read")
	through(t, cmd, "sh", `{ "$@"; echo $? >&2; } | { head -c 1; sleep 0.3; touch read; cat; } >/dev/null`)
	if got := finish(t, cmd, ""); got.stderr != "0\n" {
		t.Errorf("got %#v", got)
	}
}
