package explain

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence"
	"github.com/flyball-go/flyball/cmd/flyball/internal/explain/verdict"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/page"
)

// captured returns a file of testdata, unzipped. capture.sh made them from real runs.
func captured(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err == nil && strings.HasSuffix(name, ".gz") {
		var r *gzip.Reader
		r, err = gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(r)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func gather(t *testing.T, texts ...string) *evidence.Evidence {
	t.Helper()
	e := new(evidence.Evidence)
	for _, text := range texts {
		if err := e.Read("input", strings.NewReader(text)); err != nil {
			t.Fatal(err)
		}
	}
	return e
}

func judge(t *testing.T, texts ...string) verdict.Report {
	t.Helper()
	return verdict.Of(gather(t, texts...))
}

// only returns the lines of text that contain part.
func only(text, part string) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(l string) bool { return !strings.Contains(l, part) }), "")
}

func TestRealRuns(t *testing.T) {
	for _, c := range []struct {
		file       string
		want       verdict.Verdict
		bottleneck string
		says       string
	}{
		{"cpu.log", verdict.CPUBound, "", "run about 2 at once"},
		{"gc.log", verdict.GCBound, "", "GOGC"},
		{"sleep.log", verdict.Waiting, "", ""},
		{"serial.log", verdict.Waiting, "", "split the work"}, // the idle processor often spins
		{"mutex.log", verdict.Waiting, "", "may be contention on a lock or channel. A trace tells"},
		{"threads.log", verdict.Threads, "", ""},
		{"cpu.detail.gz", verdict.CPUBound, "", "run about 2 at once"},
		{"gc.detail.gz", verdict.GCBound, "", ""},
		{"sleep.detail.gz", verdict.Waiting, "", ""},
		{"threads.detail.gz", verdict.Threads, "", ""},

		{"cpu.trace.gz", verdict.CPUBound, "", ""},
		{"gc.trace.gz", verdict.GCBound, "", ""},
		{"sleep.trace.gz", verdict.Waiting, "", "sleep in main.sleep"},
		{"threads.trace.gz", verdict.Threads, "", "system call in main.block"},
		{"mutex.trace.gz", verdict.Contended, "", "sync.(*Mutex).Lock in main.mutex"},
		{"pair.trace.gz", verdict.Contended, "", "fewer workers"},
		{"funnel.trace.gz", verdict.Contended, "", "the goroutine that receives"},
		// These wait on channels or locks too, and are not contended.
		{"tally.trace.gz", verdict.CPUBound, "", ""},
		{"producer.trace.gz", verdict.Waiting, "", "wait for a busy one to send, most of all at"},
		{"pool.trace.gz", verdict.CPUBound, "", ""},
		{"http.trace.gz", verdict.Waiting, "", "network in main.web"},
		{"serial.trace.gz", verdict.Waiting, "", "split the work"},

		{"loop.jsonl.gz", verdict.CPUBound, "", ""},
		{"memory.jsonl.gz", verdict.MemoryBound, "", ""},
		{"dependency.jsonl.gz", verdict.DependencyBound, "", "in flight gave"},
		{"refusals.jsonl.gz", verdict.DependencyBound, "", "refused"},
		{"capped.jsonl.gz", verdict.Waiting, "", "ceiling of 4"},
		{"trickle.jsonl.gz", verdict.Starved, "", ""},
		{"pipeline.jsonl.gz", verdict.DependencyBound, "look up", `The bottleneck is stage "look up"`},
		{"source.jsonl.gz", verdict.Starved, "source", `"parse"`},
		{"consumer.jsonl.gz", verdict.Waiting, "consumer", `"store"`},
	} {
		t.Run(c.file, func(t *testing.T) {
			r, timeline, err := Files(filepath.Join("testdata", c.file))
			if err != nil {
				t.Fatal(err)
			}
			if r.Verdict != c.want || r.Bottleneck != c.bottleneck || !strings.Contains(r.String(), c.says) || len(r.Try) == 0 || len(r.Notes) > 0 {
				t.Errorf("want %s, bottleneck %q and %q, got %q and\n%v", c.want, c.bottleneck, c.says, r.Bottleneck, r)
			}
			if len(timeline.Panels) < 3 {
				t.Errorf("the timeline has %d panels", len(timeline.Panels))
			}
		})
	}
}

func TestPartOfTheEvidence(t *testing.T) {
	head := func(text string, n int) string { return strings.Join(slices.Collect(strings.Lines(text))[:n], "") }
	gc, cpu := captured(t, "gc.log"), captured(t, "cpu.log")
	for name, c := range map[string]struct {
		text string
		want verdict.Verdict
	}{
		"gctrace alone":           {only(gc, "ms cpu"), verdict.GCBound},
		"schedtrace alone":        {only(cpu, "SCHED"), verdict.CPUBound},
		"a light gctrace alone":   {strings.ReplaceAll(only(gc, "ms cpu"), "@0.", "@"), verdict.Unknown},
		"one collection":          {head(only(gc, "ms cpu"), 1), verdict.Unknown},
		"three scheduler lines":   {head(cpu, 3), verdict.Unknown},
		"one decision":            {head(captured(t, "loop.jsonl.gz"), 1), verdict.Unknown},
		"two busy phases and one": {cpu + cpu + captured(t, "sleep.log"), verdict.Unknown},
		"collections, then a long idle time": {
			gc + strings.ReplaceAll(strings.Repeat(captured(t, "sleep.log"), 20), "ms: ", "00ms: "), verdict.Waiting,
		},
		"decisions alone, as from flyball run": {only(captured(t, "loop.jsonl.gz"), `"decision"`), verdict.CPUBound},
		"a pipeline's stages alone":            {only(captured(t, "source.jsonl.gz"), `"stage"`), verdict.Starved},
	} {
		if r := judge(t, c.text); r.Verdict != c.want {
			t.Errorf("%s: want %s, got %v", name, c.want, r)
		}
	}
}

// The sample of version 1 must stay readable.
func TestVersion1IsReadWhole(t *testing.T) {
	text := captured(t, "version1.jsonl")
	e := gather(t, text)
	decisions := 0
	for _, l := range e.Limiters {
		decisions += l.Limit.N
	}
	var gap struct{ Dropped int }
	if err := json.Unmarshal([]byte(only(text, `"dropped"`)), &gap); err != nil {
		t.Fatal(err)
	}
	got := []int{e.Lines, decisions, e.Recorded.Threads.N, len(e.Stages), e.Dropped, len(e.Notes)}
	want := []int{strings.Count(text, "\n"), strings.Count(text, `"decision"`), strings.Count(text, `"runtime"`), 3, gap.Dropped, 0}
	if !slices.Equal(got, want) || slices.Contains(want[:5], 0) {
		t.Errorf("lines, decisions, samples, stages, dropped and notes are %v, want %v", got, want)
	}
	if r := verdict.Of(e); r.Bottleneck != "look up" || !strings.Contains(r.String(), "too slow for") {
		t.Errorf("got %v", r)
	}
}

func TestProcessesShareARecording(t *testing.T) {
	text := captured(t, "dependency.jsonl.gz")
	var both strings.Builder
	for line := range strings.Lines(text) {
		both.WriteString(line + strings.Replace(line, `"pid":`, `"pid":1`, 1))
	}
	one, two := judge(t, text), judge(t, both.String())
	if two.Verdict != one.Verdict || two.Figures["limit"] != one.Figures["limit"] {
		t.Errorf("one process gave %vand two gave %v", one, two)
	}
}

func TestCutTrace(t *testing.T) {
	whole := captured(t, "sleep.trace.gz")
	if err := new(evidence.Evidence).Read("input", strings.NewReader(whole[:len(whole)/2])); err == nil || !strings.Contains(err.Error(), "trace.Stop") {
		t.Errorf("half a generation gave %v", err)
	}
	if r := judge(t, whole+"\x01\x02\x03"); r.Verdict != verdict.Waiting || len(r.Notes) != 1 {
		t.Errorf("a whole generation and a torn one gave %v", r)
	}
}

func TestTraceOfGo121(t *testing.T) {
	root, _ := exec.Command("go", "env", "GOROOT").Output()
	r, _, err := Files(filepath.Join(strings.TrimSpace(string(root)), "src/internal/trace/internal/tracev1/testdata/user_task_region_1_21_good"))
	if errors.Is(err, os.ErrNotExist) {
		t.Skip("this Go has no old trace among its tests")
	}
	if err != nil || r.Verdict != verdict.Unknown || !strings.Contains(r.String(), "does not give GOMAXPROCS") {
		t.Errorf("got %v and %v", r, err)
	}
}

func TestUnreadable(t *testing.T) {
	for text, want := range map[string]string{
		"":                            "GODEBUG=schedtrace",
		"hello\ngc is fine\n":         "GODEBUG=gctrace",
		"\x1f\x8b\x08":                "starts as gzip",
		"\x28\xb5\x2f\xfd\x00\x00":    "zstd",
		"S\x00C\x00H\x00E\x00":        "UTF-16",
		`{"flyball":1,"time":"noon"}`: "noon",
		"[\n  {\n":                    "a line of its own",
		"go 1.99 trace\x00\x00\x00":   "newer Go",
		`{"flyball":2,"time":17}`:     "version 2",
	} {
		if err := new(evidence.Evidence).Read("input", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q in it", text, err, want)
		}
	}
}

func TestTimeline(t *testing.T) {
	pid := strings.ReplaceAll(captured(t, "memory.jsonl.gz"), `"reason"`, `"set_point":80,"reason"`)
	var titles []string
	for _, p := range gather(t, pid).Timeline().Panels {
		titles = append(titles, p.Title)
		if limit := p.Series[len(p.Series)-1]; len(titles) == 1 && !slices.Contains(limit.Notes, "memory has no room for more tasks") {
			t.Errorf("the limit's notes are %q", limit.Notes)
		}
		if p.Title == "CPU" && (len(p.Series) != 2 || p.Series[1].Values[0] != 0.8) {
			t.Errorf("the set-point is not drawn: %v", p.Series)
		}
	}
	if want := []string{"Limit and in flight", "Throughput", "Latency", "CPU", "Run queues", "Threads", "Heap", "Collections"}; !slices.Equal(titles, want) {
		t.Errorf("the panels are %q", titles)
	}
	if s := gather(t, captured(t, "dependency.trace.gz")).Timeline().Panels[0].Series[0]; s.Name != "query #1: limit" || s.Notes[0] != "starting" {
		t.Errorf("a trace's decisions are drawn as %q, with %q", s.Name, s.Notes)
	}
}

func TestMovesAreListedOnce(t *testing.T) {
	recording, trace := captured(t, "dependency.jsonl.gz"), captured(t, "dependency.trace.gz")
	for _, texts := range [][]string{{recording}, {trace}, {recording, trace}} {
		var moves []page.Move
		for _, s := range gather(t, texts...).Timeline().Panels[0].Series {
			moves = append(moves, s.Moves...)
		}
		if len(moves) < 3 || moves[0].Reason != "starting" {
			t.Fatalf("the moves are %v", moves)
		}
		for i, m := range moves[1:] {
			if m.From != moves[i].To || m.From == m.To || m.Reason == "" {
				t.Errorf("%+v follows %+v", m, moves[i])
			}
		}
	}
}

func TestSourcesDrawAQuantityOnce(t *testing.T) {
	log, recording, trace := captured(t, "gc.log"), captured(t, "loop.jsonl.gz"), captured(t, "gc.trace.gz")
	want := map[string]int{"CPU": 2, "Run queues": 1, "Threads": 2, "Heap": 3, "Collections": 1}
	for _, texts := range [][]string{{log, recording}, {recording, log}, {recording, trace, log}} {
		got := map[string]int{}
		for _, p := range gather(t, texts...).Timeline().Panels[3:] {
			got[p.Title] = len(p.Series)
		}
		if !maps.Equal(got, want) {
			t.Errorf("the panels have %v series, want %v", got, want)
		}
	}
}

// Stage "parse" could do 200,000 items a second, and the stage after it takes about 1,000.
func TestThroughputCountsIdleTime(t *testing.T) {
	text := only(captured(t, "pipeline.jsonl.gz"), `"parse"`)
	e := gather(t, text)
	for _, p := range []page.Panel{e.Timeline().Panels[1], gather(t, only(text, `"stage"`)).Timeline().Panels[0]} {
		if drawn := slices.Max(p.Series[0].Values); p.Title != "Throughput" || len(p.Series) != 1 || drawn < 500 || drawn > 3000 {
			t.Errorf("%s has %d series, and reaches %v", p.Title, len(p.Series), drawn)
		}
	}
	if rate := e.Limiters[0].Rate.Value(); rate < 500 || rate > 1500 {
		t.Errorf("the rate is %v", rate)
	}
}

func TestOnlyATraceRulesOutContention(t *testing.T) {
	for file, want := range map[string]bool{"cpu.log": true, "loop.jsonl.gz": true, "cpu.trace.gz": false} {
		if r := judge(t, captured(t, file)); strings.Contains(r.String(), "rule out contention") != want {
			t.Errorf("%s gave %v", file, r)
		}
	}
}

func BenchmarkRecording(b *testing.B) {
	text := strings.Repeat(captured(b, "pipeline.jsonl.gz"), 20)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if err := new(evidence.Evidence).Read("input", strings.NewReader(text)); err != nil {
			b.Fatal(err)
		}
	}
}

func FuzzExplain(f *testing.F) {
	for _, name := range []string{"gc.log", "cpu.detail.gz", "version1.jsonl", "serial.trace.gz"} {
		text := captured(f, name)
		f.Add(text[:min(len(text), 8000)])
	}
	f.Add(`{"log":"gc 1 @0.2s 2%: 1+1+1 ms clock, 1+1/1/1+1 ms cpu, 4-\u003e4-\u003e0 MB, 5 MB goal, 2 P\n"}` + "\nT stderr P gc \nT stderr F 2")
	f.Fuzz(func(t *testing.T, text string) {
		var e evidence.Evidence
		if e.Read("input", strings.NewReader(text)) != nil {
			return
		}
		r := verdict.Of(&e)
		if _, err := json.Marshal([]any{r, e.Timeline()}); err != nil || r.Verdict == "" || strings.Contains(r.String(), "\x1b") {
			t.Errorf("got %v and %v", r, err)
		}
	})
}
