package sweep

import (
	"flag"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/perf/benchfmt"
)

var update = flag.Bool("update", false, "rewrite the samples in testdata")

func sampleReport(t *testing.T) *report {
	p := saturating(4).noisy(1, 0.02).failing(overMemory, func(s setting) bool { return s.count > 8 })
	return swept(t, config{words: []string{"./crawl", "two words\nkey: value"}, procs: []int{2}, runs: 3}, p)
}

// portable drops what differs between systems: a float's last digits, and line ends.
func portable(text string) string {
	return regexp.MustCompile(`(\.\d{5})\d+|\r`).ReplaceAllString(text, "$1")
}

func TestFormatsMatchTheirSamples(t *testing.T) {
	r := sampleReport(t)
	for name, got := range map[string]string{"v1.json": r.json(), "table.txt": r.text(true)} {
		path := filepath.Join("testdata", name)
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || portable(got) != portable(string(want)) {
			t.Errorf("%s: %v; got:\n%s", name, err, got)
		}
	}
}

func TestBenchstatsReaderReadsTheRuns(t *testing.T) {
	r := sampleReport(t)
	times := map[string][]float64{}
	for reader := benchfmt.NewReader(strings.NewReader(r.bench()), "sweep"); reader.Scan(); {
		result, ok := reader.Result().(*benchfmt.Result)
		if !ok || len(result.Config) != 2 || len(result.Values) != 3 {
			t.Fatalf("read %v", reader.Result())
		}
		seconds, _ := result.Value("sec/op")
		times[result.Name.String()] = append(times[result.Name.String()], seconds)
	}
	if got, want := times["Sweep/n=adaptive-2"], r.Curves[0].Adaptive.Runs; len(times) != 5 || len(got) != 3 || math.Abs(got[1]-want[1].Seconds) > 1e-6 {
		t.Errorf("read %v", times)
	}
}

func TestIntervalsAreStudents(t *testing.T) {
	// The mean is 10, its standard error 1/√3, and t for two degrees of freedom 4.303.
	s := (&cell{runs: []run{{Seconds: 9}, {Seconds: 11}, {Seconds: 10}}}).time()
	low, high := s.estimate().bounds()
	if want := 4.303 / math.Sqrt(3); math.Abs(10-low-want) > 1e-3 || math.Abs(high-10-want) > 1e-3 || math.Abs(s.stdErr-1/math.Sqrt(3)) > 1e-9 {
		t.Errorf("%v to %v, with a standard error of %v", low, high, s.stdErr)
	}
	if e := (&cell{runs: []run{{Seconds: 9}}}).time().estimate(); e != (estimate{Value: 9}) {
		t.Errorf("one run gave %+v", e)
	}
}

func TestASpeedupsIntervalHoldsTheTruth(t *testing.T) {
	const seeds = 400
	held := 0
	for seed := range uint64(seeds) {
		r := swept(t, config{counts: []int{1, 4}}, saturating(4).noisy(seed, 0.1))
		if low, high := r.Curves[0].at(4).Speedup.bounds(); low < 4 && 4 < high {
			held++
		}
	}
	if held < seeds*95/100 || held == seeds {
		t.Errorf("%d of %d held it", held, seeds)
	}
}
