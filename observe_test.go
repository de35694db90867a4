package flyball_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/trace"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/errgroup"
	"github.com/flyball-go/flyball/internal/record"
	"github.com/flyball-go/flyball/law"
)

func doze(context.Context, int) error {
	time.Sleep(20 * time.Millisecond)
	return nil
}

func readRecording(t *testing.T, path string) (lines []record.Line) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for s := range bytes.Lines(text) {
		var l record.Line
		if err := json.Unmarshal(s, &l); err != nil || l.Version != record.Version || l.PID != os.Getpid() {
			t.Fatalf("bad line %s: %v", s, err)
		}
		lines = append(lines, l)
	}
	return lines
}

func TestListenersGetTheSameEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "r.jsonl")
		var log bytes.Buffer
		var observed, recorded, logged []law.Decision
		err := flyball.ForEach(t.Context(), make([]int, 500), doze, flyball.WithName("a\n\"b"), flyball.WithRecording(path),
			flyball.WithLogger(slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))),
			flyball.WithObserver(func(e flyball.Event) {
				time.Sleep(time.Hour) // the call waits for this, and the work does not
				if e.Name != "a\n\"b" || e.Observed.Age > time.Second {
					t.Errorf("event %+v", e)
				}
				observed = append(observed, e.Decision)
			}))
		if err != nil {
			t.Fatal(err)
		}
		for _, l := range readRecording(t, path) {
			if l.Decision != nil {
				recorded = append(recorded, law.Decision{Limit: l.Decision.Limit, Reason: l.Decision.Reason})
			}
		}
		for s := range bytes.Lines(log.Bytes()) {
			var d law.Decision
			if err := json.Unmarshal(s, &d); err != nil {
				t.Fatal(err)
			}
			logged = append(logged, d)
		}
		if len(observed) < 4 || !slices.Equal(observed, recorded) || !slices.Equal(observed, logged) {
			t.Errorf("observed %v\nrecorded %v\nlogged %v", observed, recorded, logged)
		}
	})
}

func TestEnvironmentRecordsStagesAndErrgroups(t *testing.T) {
	path := filepath.Join(t.TempDir(), "r.jsonl")
	t.Setenv("FLYBALL_RECORD", path)
	synctest.Test(t, func(t *testing.T) {
		slow := flyball.Stream(flyball.FromSlice(make([]int, 200)), func(ctx context.Context, i int) (int, error) {
			return i, doze(ctx, i)
		}, flyball.WithName("slow"), flyball.WithMax(2))
		for _, err := range flyball.Stream(slow, func(_ context.Context, i int) (int, error) { return i, nil }).All(t.Context()) {
			if err != nil {
				t.Fatal(err)
			}
		}
		var g errgroup.Group
		g.Go(func() error { return nil })
		_ = g.Wait()

		last := map[string]record.Line{}
		for _, l := range readRecording(t, path) {
			last[l.Name] = l
		}
		a, b := last["slow"].Stage, last["Stream"].Stage
		if a == nil || b == nil || a.Items != 200 || a.Busy < 1.9 || b.Starved < 1.9 || a.Number >= b.Number {
			t.Errorf("stages %+v and %+v", a, b)
		}
		if last["errgroup"].Decision == nil {
			t.Error("the errgroup left no line")
		}
	})
}

func TestDecisionsAreInExecutionTraces(t *testing.T) {
	var out bytes.Buffer
	if trace.Start(&out) != nil {
		t.Skip("a trace is being taken already")
	}
	flyball.NewLimiter(flyball.WithName("traced"))
	trace.Stop()
	if s := out.String(); !strings.Contains(s, "traced #") || !strings.Contains(s, "limit 2: starting") {
		t.Error("the trace lacks the decision")
	}
}

func TestStatsCountOutcomes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, bad := flyball.NewLimiter(), errors.New("bad")
		for _, err := range []error{nil, nil, nil, bad, bad, flyball.Overloaded(bad), context.Canceled} {
			_ = l.Do(t.Context(), func(context.Context) error { return err })
		}
		if s := l.Stats(); s.Succeeded != 3 || s.Failed != 2 || s.Refused != 1 {
			t.Errorf("%+v", s)
		}
	})
}
