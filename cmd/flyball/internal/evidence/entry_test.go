package evidence

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/law"
)

// talkative is a law that sets every field of a decision, and never repeats one.
type talkative struct{ decisions int }

func (l *talkative) Decide(law.Observation) (law.Decision, bool) {
	l.decisions++
	return law.Decision{Limit: 2 + l.decisions%2, Pace: 1e4, SetPoint: 80, Reason: "any words"}, true
}

// cramped is a host with room for few tasks.
type cramped struct{}

func (cramped) CPU() (time.Duration, float64, bool) { return 0, 2, true }
func (cramped) Room() (int, string)                 { return 3, "no room" }
func (cramped) Memory() (used, perTask int64)       { return 1 << 20, 1 << 10 }

// recordToday has the library write every kind of line but one on lines dropped.
func recordToday(t *testing.T) (text []byte, events []flyball.Event) {
	t.Setenv("FLYBALL_LIMIT", "")
	path := filepath.Join(t.TempDir(), "run.jsonl")
	options := func(more ...flyball.Option) []flyball.Option {
		return append(more, flyball.WithRecording(path), flyball.WithLaw(func() law.Law { return new(talkative) }),
			flyball.WithObserver(func(e flyball.Event) { events = append(events, e) }))
	}
	stage := flyball.Stream(flyball.FromSlice(make([]int, 20)), func(context.Context, int) (int, error) {
		time.Sleep(time.Millisecond)
		return 0, nil
	}, options(flyball.WithName("look up"))...)
	for _, err := range stage.All(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
	}
	hosted := flyball.NewLimiter(options(flyball.WithName("jobs"), flyball.WithHost(cramped{}))...)
	if err := hosted.Do(t.Context(), func(context.Context) error { return nil }); err != nil {
		t.Fatal(err)
	}
	permit, err := hosted.Acquire(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	permit.Release(flyball.Overloaded(errors.New("busy"))) // a stage would put one refusal down to its item
	hosted.Flush()
	text, err = os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text, events
}

func TestWhatTheLibraryWritesIsReadWhole(t *testing.T) {
	text, events := recordToday(t)
	var e Evidence
	if err := e.Read("input", bytes.NewReader(text)); err != nil {
		t.Fatal(err)
	}
	decisions, refused := 0, 0
	for _, l := range e.Limiters {
		decisions, refused = decisions+l.Limit.N, refused+l.Refused
	}
	if e.Lines != bytes.Count(text, []byte("\n")) || len(e.Notes) > 0 || e.Recorded.Threads.N == 0 {
		t.Errorf("read %d lines, %d of them on the runtime, with notes %q, from\n%s", e.Lines, e.Recorded.Threads.N, e.Notes, text)
	}
	if len(e.Limiters) != 2 || decisions != len(events) || refused != 1 {
		t.Errorf("read %d limiters, %d of %d decisions and %d refusals", len(e.Limiters), decisions, len(events), refused)
	}
	if len(e.Stages) != 1 || e.Stages[0].Name != "look up" || e.Stages[0].Busy <= 0 || e.Stages[0].Limiter != e.Limiters[0] {
		t.Errorf("the stages are %+v", e.Stages)
	}

	// A field that the library renamed would be read as 0, with no error.
	for part := range reflect.TypeFor[entry]().Fields() {
		if part.Type.Kind() != reflect.Pointer {
			continue
		}
		var objects strings.Builder
		for _, after := range strings.Split(string(text), `"`+part.Tag.Get("json")+`":{`)[1:] {
			object, _, _ := strings.Cut(after, "}")
			objects.WriteString(object)
		}
		for field := range part.Type.Elem().Fields() {
			if key := field.Tag.Get("json"); !strings.Contains(objects.String(), `"`+key+`":`) {
				t.Errorf("no %s has the key %q", part.Name, key)
			}
		}
	}
}

func TestFieldsMayBeAddedWithinAVersion(t *testing.T) {
	var e Evidence
	err := e.Read("input", strings.NewReader(`{"flyball":1,"time":"2026-01-02T15:04:05Z","new":[1],"runtime":{"threads":7,"newer":{}}}`))
	if err != nil || e.Recorded.Threads.Peak != 7 || len(e.Notes) > 0 {
		t.Errorf("got %v, %v threads and notes %q", err, e.Recorded.Threads.Peak, e.Notes)
	}
}

func TestSpacesAroundANameAreIgnored(t *testing.T) {
	const line = `{"flyball":1,"time":"2026-01-02T15:04:05Z","name":"NAME","decision":{},"observed":{}}` + "\n"
	var e Evidence
	err := e.Read("input", strings.NewReader(strings.Replace(line, "NAME", " db ", 1)+strings.Replace(line, "NAME", "db", 1)))
	if err != nil || len(e.Limiters) != 1 || e.Limiters[0].Name != "db" {
		t.Errorf("got %v and %d limiters", err, len(e.Limiters))
	}
}
