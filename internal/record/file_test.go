package record

import (
	"bytes"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAHungDiskCostsOneShortWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, hung := Open(filepath.Join(t.TempDir(), "r")), make(chan struct{})
		f.feed.Take = func(lines []Line, dropped int) {
			<-hung
			f.take(lines, dropped)
		}
		began := time.Now()
		f.Add(Line{})
		synctest.Wait()
		for range backlog + 7 {
			f.Add(Line{})
			f.Linger()
		}
		if took := time.Since(began); took > 2*lingering {
			t.Errorf("waited %v", took)
		}
		close(hung)
		f.feed.Wait()
		text, _ := os.ReadFile(f.path)
		if n := bytes.Count(text, []byte("\n")); n != backlog+2 || !bytes.HasSuffix(text, []byte("\"dropped\":7}\n")) {
			t.Errorf("%d lines, ending %s", n, text[max(0, len(text)-80):])
		}
	})
}

func TestAFailingDiskIsReportedOnceAndMayRecover(t *testing.T) {
	var logged bytes.Buffer
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	dir := filepath.Join(t.TempDir(), "missing")
	f := Open(filepath.Join(dir, "r"))
	for i := range 3 {
		if i == 2 {
			_ = os.Mkdir(dir, 0o777)
		}
		f.Add(Line{})
		f.feed.Wait()
	}
	if s := logged.String(); strings.Count(s, "\n") != 1 || !strings.Contains(s, "missing") {
		t.Errorf("logged %q", s)
	}
	if text, _ := os.ReadFile(f.path); !bytes.Contains(text, []byte(`"dropped":2`)) {
		t.Errorf("recorded %s", text)
	}
}
func TestRound(t *testing.T) {
	for x, want := range map[float64]float64{0.0123456: 0.012346, 1234567.8: 1234568, -2: -2, math.Inf(1): 0, math.NaN(): 0, 1e-300: 0} {
		if got := Round(x); got != want {
			t.Errorf("Round(%v) = %v, want %v", x, got, want)
		}
	}
}
