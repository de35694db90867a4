package proc

import (
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

const asSubreaper = "FLYBALL_TEST_AS_SUBREAPER"

func init() {
	if os.Getenv(asSubreaper) != "" {
		_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	}
}

func TestOrphansAreReaped(t *testing.T) {
	t.Parallel()
	// A zombie answers signal 0, so each job lasts until its orphan has been reaped.
	const script = `orphan=$(sleep 0.05 >/dev/null & echo $!)
		for i in $(seq 600); do kill -0 $orphan 2>/dev/null || exit 0; sleep 0.05; done; exit 1`
	cmd := exec.Command(os.Args[0], "drive", "10", "20", script)
	cmd.Env = append(os.Environ(), asSubreaper+"=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
