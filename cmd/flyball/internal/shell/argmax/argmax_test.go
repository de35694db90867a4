//go:build unix

package argmax

import (
	"errors"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func runFilled(arg string, room int) error {
	var args []string
	for room -= Cost("true"); room >= Cost(arg); room -= Cost(arg) {
		args = append(args, arg)
	}
	return exec.Command("true", args...).Run()
}

func TestTheKernelAgrees(t *testing.T) {
	t.Setenv("BULK", strings.Repeat("x", 50_000))
	for _, arg := range []string{"x", strings.Repeat("x", 1000)} {
		if err := runFilled(arg, Limit()); err != nil {
			t.Errorf("a full line of %d-byte arguments: %v", len(arg), err)
		}
		if err := runFilled(arg, Limit()+2*headroom); runtime.GOOS == "linux" && !errors.Is(err, syscall.E2BIG) {
			t.Errorf("a longer line of %d-byte arguments: %v; want E2BIG", len(arg), err)
		}
	}
	if err := exec.Command("true", strings.Repeat("x", min(MaxArg, Limit()-100))).Run(); err != nil {
		t.Errorf("the longest argument: %v", err)
	}
}
