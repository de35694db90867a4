package explain

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/flyball-go/flyball/cmd/flyball/internal/explain/verdict"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/cli"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m, func() int { return cli.Main(Command()) }) }

func explain(t *testing.T, args ...string) *exec.Cmd {
	cmd := clitest.Command(t, append([]string{"explain"}, args...)...)
	cmd.Env = append(cmd.Env, "GODEBUG=", "FLYBALL_RECORD=", "GOMAXPROCS=2")
	return cmd
}

func finish(t *testing.T, cmd *exec.Cmd) (stdout, stderr string, code int) {
	t.Helper()
	var out, errs strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

// object runs a command that has --json.
func object(t *testing.T, cmd *exec.Cmd) (r verdict.Report, stderr string, code int) {
	t.Helper()
	stdout, stderr, code := finish(t, cmd)
	if err := json.Unmarshal([]byte(stdout), &r); err != nil {
		t.Fatalf("%v in %q; standard error has %q", err, stdout, stderr)
	}
	return r, stderr, code
}

func TestFilesAndStandardInput(t *testing.T) {
	html := filepath.Join(t.TempDir(), "page.html")
	cmd := explain(t, "--json", "--html", html)
	cmd.Stdin = strings.NewReader(strings.ReplaceAll(captured(t, "memory.jsonl.gz"), "resize", "</script><b>"))
	if r, _, code := object(t, cmd); r.Verdict != verdict.MemoryBound || code != 0 {
		t.Errorf("got %v and code %d", r, code)
	}
	if text, _ := os.ReadFile(html); !strings.Contains(string(text), "memory-bound") || strings.Contains(string(text), "</script><b>") {
		t.Error("the page lacks the verdict, or has a name as markup")
	}
	stdout, _, code := finish(t, explain(t, "testdata/capture.sh", "testdata/threads.log"))
	if !strings.HasPrefix(stdout, "threads: ") || !strings.Contains(stdout, "capture.sh has nothing") || code != 0 {
		t.Errorf("got %q and code %d", stdout, code)
	}
}

func TestMistakes(t *testing.T) {
	precious := filepath.Join(t.TempDir(), "a.log")
	if err := os.WriteFile(precious, []byte("<14>Jan  2 03:04:05 host app: SCHED"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"Looked for":          {"testdata/capture.sh"},
		"missing.log":         {"testdata/cpu.log", "missing.log"},
		"starts with http://": {"localhost:6060"},
		"not both":            {"a.log", "--", "true"},
		"must follow":         {"--"},
		"no-such-program":     {"--", "no-such-program"},
		"-exec":               {"--", "go", "run", "-exec", "sudo", "."},
		"not be overwritten":  {"--html", precious, "testdata/cpu.log"},
		"--html: open":        {"--html", "missing/page.html", "--", "go", "version"},
	} {
		if stdout, stderr, code := finish(t, explain(t, args...)); stdout != "" || !strings.Contains(stderr, want) || code == 0 {
			t.Errorf("%q gave %q, %q and code %d", args, stdout, stderr, code)
		}
	}
}

func TestNotAGoProgram(t *testing.T) {
	clitest.Need(t, "sh")
	cmd := explain(t, "--json", "--", "sh", "-c", `cat; printf "$GODEBUG gc " >&2; exit 3`)
	cmd.Stdin, cmd.Env = strings.NewReader("in "), append(cmd.Env, "GODEBUG=http2client=0")
	r, stderr, code := object(t, cmd)
	if r.Verdict != verdict.Unknown || !strings.Contains(r.Summary, "not a Go program") || code != 3 {
		t.Errorf("got %v and code %d", r, code)
	}
	if want := "in http2client=0,schedtrace=20,gctrace=1 gc "; stderr != want {
		t.Errorf("standard error is %q, want %q", stderr, want)
	}
}

// wantContended checks that r gives some advice, and names the specimen's lines that have these comments.
func wantContended(t *testing.T, r verdict.Report, says []string, comments ...string) {
	t.Helper()
	for _, comment := range comments {
		before, _, _ := strings.Cut(captured(t, "specimen/plain.go"), comment)
		says = append(says, fmt.Sprintf("plain.go:%d:", strings.Count(before, "\n")+1))
	}
	for _, want := range says {
		if r.Verdict != verdict.Contended || !strings.Contains(r.String(), want) {
			t.Errorf("want contended and %q, got %v", want, r)
		}
	}
}

func TestATestBinaryIsTraced(t *testing.T) {
	dir := t.TempDir()
	binary := filepath.Join(dir, "specimen.test.exe")
	if out, err := exec.Command("go", "test", "-c", "-vet=off", "-o", binary, "./testdata/specimen").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	run := func(args ...string) verdict.Report {
		r, stderr, code := object(t, explain(t, append([]string{"--json", "--", binary, "-for=300ms"}, args...)...))
		if stderr != "PASS\n" || code != 0 {
			t.Errorf("%q gave %q and code %d", args, stderr, code)
		}
		return r
	}
	wantContended(t, run("mutex"), []string{"shard it", "fewer workers"}, "the lock's line")
	if r := run("subtests"); r.Verdict == verdict.Contended || strings.Contains(r.String(), "chan receive") {
		t.Errorf("tests that run in turn gave %v", r)
	}

	wantContended(t, run("-test.trace", "mine", "-test.outputdir="+dir, "mutex"), nil, "the lock's line")
	if _, _, err := Files(filepath.Join(dir, "mine")); err != nil {
		t.Errorf("the user's own trace: %v", err)
	}
	if r := run("-test.trace=", "mutex"); len(r.Sites) > 0 {
		t.Errorf("with tracing off it gave %v", r)
	}
}

// TestLive asserts only what holds however little CPU the programs get.
func TestLive(t *testing.T) {
	specimen := filepath.Join(t.TempDir(), "specimen.exe")
	if out, err := exec.Command("go", "build", "-o", specimen, "./testdata/specimen").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for kind, want := range map[string]verdict.Verdict{"cpu": verdict.CPUBound, "threads": verdict.Threads, "source": verdict.Starved} {
		t.Run(kind, func(t *testing.T) {
			if r, stderr, code := object(t, explain(t, "--json", "--", specimen, "-for=800ms", kind)); r.Verdict != want || stderr != "" || code != 0 {
				t.Errorf("got %v%q and code %d", r, stderr, code)
			}
		})
	}
	t.Run("a plain channel, at a pprof address", func(t *testing.T) {
		cmd := exec.CommandContext(t.Context(), specimen, "-for=1m", "-pprof", "lines")
		cmd.Env = append(os.Environ(), "GOMAXPROCS=2")
		stdout, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cmd.Wait() })
		address, _ := bufio.NewReader(stdout).ReadString('\n')
		r, _, _ := object(t, explain(t, "--json", strings.TrimSpace(address)+"?seconds=0.2"))
		wantContended(t, r, []string{"batches", "larger buffer", "fewer workers"}, "the hashers' line", "the reader's line")
	})
	t.Run("too short", func(t *testing.T) {
		if r, stderr, _ := object(t, explain(t, "--json", "--", specimen, "-for=0", "serial")); r.Verdict != verdict.Unknown && r.Figures["seconds"] < 0.1 || stderr != "" {
			t.Errorf("got %v%q", r, stderr)
		}
	})
	t.Run("a panic", func(t *testing.T) {
		if r, stderr, code := object(t, explain(t, "--json", "--", specimen, "no such kind")); !strings.Contains(stderr, "panic: ") || code != 2 || len(r.Notes) != 1 {
			t.Errorf("got %v%q and code %d", r, stderr, code)
		}
	})
	t.Run("the user's settings", func(t *testing.T) {
		cmd, recording := explain(t, "--", specimen, "-for=200ms", "memory"), filepath.Join(t.TempDir(), "mine")
		cmd.Env = append(cmd.Env, "GODEBUG=gctrace=1", "FLYBALL_RECORD="+recording)
		if _, stderr, _ := finish(t, cmd); !strings.Contains(stderr, "ms cpu") || strings.Contains(stderr, "SCHED") {
			t.Errorf("standard error is %q", stderr)
		}
		if _, _, err := Files(recording); err != nil {
			t.Error(err)
		}
	})
	t.Run("its own output is whole", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("only Linux keeps a pipe's writes apart")
		}
		stdout, stderr, _ := finish(t, explain(t, "--", specimen, "-for=400ms", "-chatty", "gc"))
		var n int
		var want strings.Builder
		_, _ = fmt.Sscan(stdout, &n)
		for i := range n {
			fmt.Fprintf(&want, "%d says gc 1 is fine\n", i)
		}
		if n == 0 || stderr != want.String() {
			t.Errorf("%d lines came to %d bytes, want %d", n, len(stderr), want.Len())
		}
	})
}

// The go tool's own scheduler and collector must not be counted or shown.
func TestGoTool(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":       "module nap\n",
		"main.go":      `package main; import "time"; func main() { time.Sleep(400*time.Millisecond); println("ready"); time.Sleep(time.Minute) }`,
		"main_test.go": `package main; import ("testing"; "time"); func TestNap(*testing.T) { time.Sleep(500*time.Millisecond) }`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Run("go test", func(t *testing.T) {
		r, stderr, code := object(t, explain(t, "--json", "--", "go", "-C", dir, "test", "-vet=off", "-v"))
		if r.Verdict != verdict.Waiting || len(r.Notes) > 0 || !strings.Contains(r.String(), "sleep in nap.TestNap") || code != 0 || strings.Contains(stderr, "SCHED") || !strings.Contains(stderr, "PASS") {
			t.Errorf("got %v%q and code %d", r, stderr, code)
		}
	})
	t.Run("go run, interrupted", func(t *testing.T) {
		if runtime.GOOS == "windows" {
			t.Skip("a process can't be sent Ctrl-C")
		}
		var stdout strings.Builder
		cmd := explain(t, "--", "go", "run", "-C", dir, ".")
		cmd.Stdout = &stdout
		stderr, err := cmd.StderrPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		if line, _ := bufio.NewReader(stderr).ReadString('\n'); line != "ready\n" {
			t.Errorf("standard error starts with %q", line)
		}
		stop := os.Interrupt
		if signal.Ignored(stop) { // as in a shell's background job, and so in the program too
			stop = syscall.SIGTERM
		}
		_ = cmd.Process.Signal(stop)
		if err := cmd.Wait(); err == nil || !strings.HasPrefix(stdout.String(), "waiting: ") || !strings.Contains(stdout.String(), stop.String()) {
			t.Errorf("got %q and %v", stdout.String(), err)
		}
	})
}

func TestChildrenKeepTheirStandardError(t *testing.T) {
	cmd := explain(t, "--json", "--", "go", "run", "-C", "testdata", "./parent")
	cmd.Env = append(cmd.Env, "GODEBUG=http2client=0")
	r, stderr, code := object(t, cmd)
	if !strings.Contains(stderr, `"GODEBUG=http2client=0" <nil>`) || code != 0 {
		t.Errorf("got %q and code %d", stderr, code)
	}
	if strings.Contains(r.Summary, "no line of a Go runtime") {
		t.Errorf("the parent was not watched: %v", r)
	}
}
