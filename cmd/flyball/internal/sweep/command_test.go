//go:build unix

package sweep

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/cmd/flyball/internal/proc/tree"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/cli"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/clitest"
)

// Besides the command, the test binary plays two programs to sweep.
func TestMain(m *testing.M) {
	clitest.Main(m, func() int {
		switch os.Args[1] {
		case "wait":
			_ = flyball.ForEach(context.Background(), make([]int, 64), func(context.Context, int) error {
				time.Sleep(5 * time.Millisecond)
				return nil
			}, flyball.WithName("</script><b>"))
		case "hold":
			mebibytes, _ := strconv.Atoi(os.Args[2])
			held := strings.Repeat("x", mebibytes<<20)
			time.Sleep(time.Duration(mebibytes/100) * time.Minute)
			runtime.KeepAlive(held)
		default:
			return cli.Main(Command())
		}
		return 0
	})
}

func decode(t *testing.T, out []byte) (r report) {
	t.Helper()
	if err := json.Unmarshal(out, &r); err != nil {
		t.Fatalf("%v in %q", err, out)
	}
	return r
}

func sweepJSON(t *testing.T, args ...string) (r report, code int) {
	t.Helper()
	cmd := clitest.Command(t, append([]string{"sweep", "--json"}, args...)...)
	out, _ := cmd.Output()
	return decode(t, out), cmd.ProcessState.ExitCode()
}

func self(t *testing.T) string { return clitest.Command(t).Path }

func wantGone(t *testing.T, group string) {
	t.Helper()
	if pid, err := strconv.Atoi(strings.TrimSpace(group)); err != nil || tree.Alive(pid) {
		t.Errorf("the group %q lives on", group)
	}
}

func TestWhatARunIsGiven(t *testing.T) {
	dir := t.TempDir()
	input, log := filepath.Join(dir, "input"), filepath.Join(dir, "log")
	if err := os.WriteFile(input, []byte("input\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	stdin, _ := os.Open(input)
	defer stdin.Close()
	cmd := clitest.Command(t, "sweep", "-n3", "-r2", "--procs=7", "sh", "-c", `echo noise; echo "$1 $GOMAXPROCS [$FLYBALL_LIMIT] $(cat)" >> "$0"`, log, "{n};$({n})")
	var progress strings.Builder
	cmd.Stdin, cmd.Stderr, cmd.Env = stdin, &progress, append(cmd.Env, "FLYBALL_LIMIT=9")
	out, err := cmd.Output()
	if got, _ := os.ReadFile(log); err != nil || string(got) != strings.Repeat("3;$(3) 7 [] input\n", 3) || strings.Contains(string(out), "noise") {
		t.Errorf("%v; the runs saw %q, and it printed %q", err, got, out)
	}
	wantText(t, progress.String(), "warm-up", "2/2  n=3 GOMAXPROCS=7")
}

func TestAProgramThatUsesFlyball(t *testing.T) {
	html := filepath.Join(t.TempDir(), "sweep.html")
	r, code := sweepJSON(t, "-n1,8", "-r1", "--html", html, "--", self(t), "wait")
	c := r.Curves[0]
	// No load makes 64 sleeps in a row shorter.
	if code != 0 || r.Reach != byEnvironment || c.OfBest == nil || c.at(1).Seconds.Value < 0.32 || c.at(1).CPU.Value == 0 {
		t.Errorf("exit code %d with %s", code, r.json())
	}
	page, _ := os.ReadFile(html)
	for _, want := range []string{"The knee is at", "The adaptive run", `\u003c/script\u003e\u003cb\u003e`} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the page has no %s", want)
		}
	}
}

func TestFailuresAreQuoted(t *testing.T) {
	r, code := sweepJSON(t, "-n1,2", "--", "sh", "-c", `yes | head -50000 >&2; printf 'no \033[2J{n}' >&2; test {n} = 1 || kill -9 $$; exit 3`)
	one, two := r.Curves[0].at(1).Failure, r.Curves[0].at(2).Failure
	if code != 1 || *one != (failure{exited, "failed with exit code 3", "y\ny\ny\ny\nno  [2J1"}) || !strings.Contains(two.Message, "killed") {
		t.Errorf("exit code %d with %s", code, r.json())
	}
}

func TestATimeoutEndsTheTreeEvenIfItExitsWell(t *testing.T) {
	group := filepath.Join(t.TempDir(), "group")
	r, _ := sweepJSON(t, "-n1", "--timeout=500ms", "--", "sh", "-c", `trap 'exit 0' TERM; echo $$ > "$0"; sleep 60 & wait # {n}`, group)
	if f := r.Curves[0].at(1).Failure; f == nil || f.Kind != timedOut {
		t.Error(r.json())
	}
	if pid, err := os.ReadFile(group); err == nil { // on a busy machine it may not get so far
		wantGone(t, string(pid))
	}
}

func TestTheMemoryLimitCoversTheTree(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("trees are not measured here")
	}
	r, code := sweepJSON(t, "-n1,2,100", "-r1", "--memory-limit=180M", "--", "sh", "-c", `"$0" hold {n} & "$0" hold {n}; wait`, self(t))
	if c := r.Curves[0]; code != 0 || c.at(1).Score == nil || c.at(100).Failure == nil || c.at(100).Failure.Kind != overMemory {
		t.Errorf("exit code %d with %s", code, r.json())
	}
}

func TestAnInterruptReportsWhatThereIsAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := unix.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	// The third run hangs, with a child.
	script := `echo {n} >> "$0.runs"; test $(wc -l < "$0.runs") -lt 3 && exit; sleep 60 & echo $$ > "$0"; wait`
	cmd := clitest.Command(t, "sweep", "--json", "-n1", "--", "sh", "-c", script, pipe)
	var out strings.Builder
	cmd.Stdout, cmd.Env = &out, append(cmd.Env, "TMPDIR="+dir)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	f, _ := os.Open(pipe)
	defer f.Close()
	group, _ := bufio.NewReader(f).ReadString('\n')
	_ = cmd.Process.Signal(syscall.SIGTERM) // handled as SIGINT is, which a test's caller may have ignored
	err := cmd.Wait()

	r := decode(t, []byte(out.String()))
	if left, _ := os.ReadDir(dir); fmt.Sprint(err) != "signal: terminated" || !r.Partial || len(r.Curves[0].at(1).Runs) != 1 || len(left) > 0 {
		t.Errorf("%v, leaving %v, with %s", err, left, r.json())
	}
	wantGone(t, group)
}

func TestMistakesAreNamedBeforeAnythingRuns(t *testing.T) {
	for args, want := range map[string]string{
		"":                            "no command",
		"-n 0 true":                   "--counts must be",
		"-n 1,x true":                 "--counts",
		"--procs -1 true":             "--procs must be",
		"-r 0 true":                   "--runs must be",
		"--timeout -1s true":          "--timeout is negative",
		"--memory-limit lots true":    "not a size",
		"--json --bench true":         "can't both",
		"--adaptive 0 true":           "needs a {n}",
		"--html no/such/x.html true":  "no/such/x.html",
		"-q -- no-such-program-there": "no-such-program-there",
	} {
		out, err := clitest.Command(t, strings.Fields("sweep "+args)...).CombinedOutput()
		if err == nil || !strings.HasPrefix(string(out), "flyball sweep: ") || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v: %s", args, err, out)
		}
	}
}

func TestPipedInputAndOtherFilesAreRefused(t *testing.T) {
	clitest.Need(t, "sleep")
	data := filepath.Join(t.TempDir(), "urls.txt")
	if err := os.WriteFile(data, []byte("precious"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"not be overwritten": {"sweep", "--html", data, "sleep", "600"},
		"is a pipe":          {"sweep", "sleep", "600"},
	} {
		cmd := clitest.Command(t, args...)
		cmd.Stdin = strings.NewReader("data")
		if said, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(said), want) {
			t.Errorf("%q gave %q, %v", args, said, err)
		}
	}
}
