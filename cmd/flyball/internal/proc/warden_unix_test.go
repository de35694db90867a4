//go:build unix

package proc

import (
	"syscall"
	"testing"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc/tree"
)

func TestJobsAndTheirChildrenDieWithTheCommand(t *testing.T) {
	t.Parallel()
	for _, whom := range []int{1, -1} { // the command, and its group
		cmd, out := driver(t, 2, 2, "trap '' TERM HUP; sleep 600 & echo $$; wait")
		a, b := readNumber(t, out), readNumber(t, out)
		must(t, syscall.Kill(whom*cmd.Process.Pid, syscall.SIGKILL))
		_ = cmd.Wait()
		eventually(t, "the jobs end", func() bool { return !tree.Alive(a) && !tree.Alive(b) })
	}
}

func TestDaemonOutlivesTheCommand(t *testing.T) {
	t.Parallel()
	cmd, out := driver(t, 1, 1, "sleep 600 >/dev/null 2>&1 & echo $$")
	job := readNumber(t, out)
	if err := cmd.Wait(); err != nil || !tree.Alive(job) {
		t.Fatalf("%v; alive: %v", err, tree.Alive(job))
	}
	must(t, syscall.Kill(-job, syscall.SIGKILL))
}
