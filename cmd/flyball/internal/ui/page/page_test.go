package page

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func withSeries(s Series) Page {
	return Page{Timelines: []Timeline{{Panels: []Panel{{Series: []Series{s}}}}}}
}

func TestStringsStayText(t *testing.T) {
	const s = "</script><b><!--"
	p := withSeries(Series{Name: s, Group: s, Times: []float64{0}, Values: []float64{1}, Notes: []string{s}})
	p.Title, p.Verdict, p.Lines, p.Table, p.Curves = s, s, []string{s}, [][]string{{s}, {s}}, []Curve{{Name: s}}
	var html strings.Builder
	if err := Write(&html, p); err != nil {
		t.Fatal(err)
	}
	if text := html.String(); strings.Contains(text, "<b>") || strings.Contains(text, "<!--") || strings.Count(text, "</script") != 2 {
		t.Error("a string became markup")
	}
}

func TestASeriesIsWrittenBriefly(t *testing.T) {
	got, err := json.Marshal(Series{
		Times:  []float64{0, 0.1 + 0.2, 86400.001},
		Values: []float64{math.Pi, math.NaN(), math.Inf(1)},
		Notes:  []string{"up", "down", "up"},
	})
	const want = `"times":[0,0.3,86400.001],"values":[3.1416,null,null],"notes":[0,1,0],"texts":["up","down"]}`
	if err != nil || !strings.HasSuffix(string(got), want) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAMalformedSeriesLeavesTheFileAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.html")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, s := range []Series{
		{Name: "short", Times: []float64{1}},
		{Name: "notes", Times: []float64{1}, Values: []float64{1}, Notes: []string{"", ""}},
		{Name: "falling", Times: []float64{2, 1}, Values: []float64{1, 1}},
		{Name: "timeless", Times: []float64{math.NaN()}, Values: []float64{1}},
	} {
		if err := WriteFile(path, withSeries(s)); err == nil || !strings.Contains(err.Error(), s.Name) {
			t.Errorf("%s: %v", s.Name, err)
		}
	}
	if text, _ := os.ReadFile(path); string(text) != "old" {
		t.Error("the file was overwritten")
	}
}
