package flyball_test

import (
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/flyball-go/flyball"
)

func TestEnvPinsEveryLimiter(t *testing.T) {
	t.Setenv("FLYBALL_LIMIT", "7")
	eachRunner(t, func(t *testing.T, run runner) {
		wantPeak(t, run, 7)
		wantPeak(t, run, 7, fixed(2))
		wantPeak(t, run, 7, flyball.WithLimiter(flyball.NewLimiter()))
		wantPeak(t, run, 3, flyball.WithMax(3))
		wantPeak(t, run, 9, flyball.WithMin(9))
	})
}

func TestBadEnvIsReportedOnceAndIgnored(t *testing.T) {
	// "Once" is for the life of a process, so the test needs a fresh one.
	if os.Getenv("FLYBALL_TEST_CHILD") == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "FLYBALL_TEST_CHILD=1", "GORACE=atexit_sleep_ms=0")
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v:\n%s", err, out)
		}
		return
	}
	for _, value := range []string{"0", "-3", "2.5", "many"} {
		var logged strings.Builder
		log.SetOutput(&logged)
		t.Setenv("FLYBALL_LIMIT", value)
		for range 3 {
			if limit := flyball.NewLimiter(fixed(5)).Stats().Limit; limit != 5 {
				t.Errorf("%q made the limit %d", value, limit)
			}
		}
		wantMention(t, &logged, value)
		if n := strings.Count(logged.String(), "FLYBALL_LIMIT"); n != 1 {
			t.Errorf("%q was reported %d times", value, n)
		}
	}
}
