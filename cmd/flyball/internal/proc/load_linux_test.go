package proc

import (
	"os/exec"
	"testing"
)

func TestLoadHoldsJobsBack(t *testing.T) {
	spinner := exec.CommandContext(t.Context(), "/bin/sh", "-c", "while :; do :; done")
	if err := spinner.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = spinner.Wait() })
	var s strain
	held := false
	for i := 0; i < 100_000 && !held; i++ { // the shell may still be waiting for the disk
		held = !s.allows(Config{MaxLoad: 1}, 1)
	}
	if !held || !s.allows(Config{MaxLoad: MostJobs, NoSwap: true}, 1) {
		t.Errorf("held at a load of 1: %v; or held with room to spare", held)
	}
}
