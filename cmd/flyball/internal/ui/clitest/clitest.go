// Package clitest runs the flyball command in tests, as a real process, without
// building it: the test binary runs itself again.
//
// A verb's tests give it a root that holds only that verb:
//
//	func TestMain(m *testing.M) {
//		clitest.Main(m, func() int { return cli.Main(Command()) })
//	}
//
//	out, err := clitest.Command(t, "run", "echo", ":::", "a").Output()
package clitest

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

const marker = "FLYBALL_TEST_AS_COMMAND"

// Main is the whole of a TestMain. It runs main in a process that [Command]
// started, and the tests in any other. Jobs inherit that, so a job can run the
// test binary as flyball too.
func Main(m *testing.M, main func() int) {
	if os.Getenv(marker) != "" {
		os.Exit(main())
	}
	os.Exit(m.Run())
}

// Command returns flyball with args, not yet started. It is killed when the test
// ends. Append to its Env rather than replace it.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = append(os.Environ(),
		marker+"=1",
		"GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE"), // or each exit takes a second
		"MAKEFLAGS=", "FLYBALL_LIMIT=", "PARALLEL=", // whatever runs the tests must not set their limit
	)
	return cmd
}

// Need skips the test unless every program is in PATH.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, p := range programs {
		if _, err := exec.LookPath(p); err != nil {
			t.Skipf("needs %s, which is not installed", p)
		}
	}
}

// NeedGNU skips the test unless program is in PATH and is GNU's. It returns the
// first line of its --version.
func NeedGNU(t testing.TB, program string) string {
	t.Helper()
	out, _ := exec.Command(program, "--version").Output()
	version, _, _ := strings.Cut(string(out), "\n")
	if !strings.Contains(version, "GNU") || strings.HasPrefix(version, "flyball") {
		t.Skipf("needs GNU %s, which is not installed", program)
	}
	return version
}
