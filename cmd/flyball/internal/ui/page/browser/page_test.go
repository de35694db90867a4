//go:build linux && !race

package browser

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/page"
)

const markup = "</script><b>"

// The charts of the sample, from the top.
const (
	speedup = iota
	limits
	heap
	charts
)

func sample() page.Page {
	return page.Page{
		Title: markup + strings.Repeat("long", 60), Verdict: markup, Lines: []string{markup},
		Table: [][]string{{"n"}, {markup + strings.Repeat(" wide", 60)}},
		Curves: []page.Curve{{
			Name: markup, Knee: 4, Adaptive: &page.Point{Speedup: 3.6, Low: 3.5, High: 3.7},
			Points: []page.Point{{Count: 1, Speedup: 1, Low: math.NaN(), High: math.NaN()}, {Count: 4, Speedup: 3.9, Low: 3.7, High: 4.1}, {Count: 16, Speedup: 4, Low: 3, High: 5}},
		}},
		Timelines: []page.Timeline{{Panels: []page.Panel{
			{Title: "Limit", Series: []page.Series{
				{Name: markup, Group: markup, Style: page.Steps, Times: []float64{0, 4, 10}, Values: []float64{2, 8, 6}, Notes: []string{"starting", "more paid " + markup, "less did too"}, Unlisted: 5, Moves: []page.Move{
					{To: 2, Reason: "starting"}, {Time: 2, From: 2, To: 8, Reason: "more paid " + markup}, {Time: 10, From: 8, To: 6, Reason: "less did too"},
				}},
				{Name: "late", Group: "late", Style: page.Dashes, Times: []float64{8, 9}, Values: []float64{3, 3}, Notes: []string{"pinned", "pinned"}, Moves: []page.Move{{Time: 8, To: 3, Reason: "pinned"}}},
			}},
			{Title: "Empty", Series: []page.Series{{Name: "none"}}},
			{Title: "Heap", Unit: page.Bytes, Series: []page.Series{
				{Name: "live", Times: []float64{0.5, 3, 6.5, 9.5}, Values: []float64{1 << 20, 2 << 20, 3 << 20, math.NaN()}},
				{Name: "held", Style: page.Area, Times: []float64{1, 2}, Values: []float64{1 << 20, 1 << 21}},
				{Name: "collection", Style: page.Dots, Times: []float64{3}, Values: []float64{2 << 20}},
			}},
		}}},
	}
}

func TestInChromium(t *testing.T) {
	b := newTab(t)
	b.do(chromedp.EmulateViewport(1000, 1200))
	b.theme("light")
	url := b.open(sample())
	step := func(name string, test func(*testing.T)) {
		t.Run(name, func(t *testing.T) {
			b.t = t
			test(t)
			logged, requests := b.heard()
			if requests = slices.DeleteFunc(requests, func(r string) bool { return r == url }); len(logged)+len(requests) > 0 {
				t.Errorf("logged %q and asked for %q", logged, requests)
			}
		})
	}

	step("draws in light and dark", func(t *testing.T) {
		light := b.inked(0x1f, 0x6f, 0xeb)
		b.theme("dark")
		if dark := b.inked(0x62, 0xa4, 0xff); len(light) != charts || min(slices.Min(light), slices.Min(dark)) < 100 {
			t.Errorf("the first series of each chart has %v pixels in light and %v in dark", light, dark)
		}
	})

	moves := func() string { return eval[string](b, `document.querySelector("figure + .moves").innerText`) }
	step("lists the moves", func(t *testing.T) {
		want := "Moves of the limit: 4, and 5 later ones that are not listed\nTime\tLimiter\tLimit\tReason\n0.000 s\tM\t2\tstarting\n" +
			"2.000 s\tM\t2 → 8\tmore paid M\n8.000 s\tlate\t3\tpinned\n10.000 s\tM\t8 → 6\tless did too"
		if got := strings.ReplaceAll(moves(), markup, "M"); got != want {
			t.Errorf("got %q", got)
		}
	})

	step("hovers", func(t *testing.T) {
		for _, c := range []struct {
			chart int
			share float64
			want  string
		}{
			{speedup, 0.55, "4 at once\n" + markup + " 3.9× (3.7 to 4.1)\nadaptive 3.6× (3.5 to 3.7)"},
			{limits, 0.39, markup + " 2\n" + markup + ": starting"},
			{limits, 0.85, "late 3\n" + markup + ": more paid " + markup + "\nlate: pinned"},
			{heap, 0.6, "live 3 MiB\n" + markup + ": more paid " + markup},
		} {
			if tip := b.hover(c.chart, c.share); !strings.HasSuffix(tip, c.want) || strings.Contains(tip, "|") {
				t.Errorf("chart %d at %v shows %q, want %q", c.chart, c.share, tip, c.want)
			}
		}
		cursors := eval[[]float64](b, `[...document.querySelectorAll(".u-cursor-x")].map(e => e.getBoundingClientRect().x)`)
		if x, _ := b.spot(heap, 0.6); math.Abs(cursors[limits]-x) > 2 || math.Abs(cursors[heap]-x) > 2 {
			t.Errorf("the cursors are at %v, and the pointer at %v", cursors, x)
		}
		if eval[bool](b, `document.querySelector("b") !== null`) || eval[string](b, `document.querySelector("h1").innerText`) != markup {
			t.Error("a string became markup")
		}
	})

	step("zooms every panel", func(t *testing.T) {
		from, y := b.spot(limits, 0.1)
		to, _ := b.spot(limits, 0.3)
		b.do(chromedp.MouseEvent("mouseMoved", from, y), chromedp.DragAndDropXY(from, y, to, y))
		for _, chart := range []int{limits, heap} {
			if tip := b.hover(chart, 0.75); !strings.HasPrefix(tip, "2.4") && !strings.HasPrefix(tip, "2.5") {
				t.Errorf("chart %d shows %q, want about 2.5 s", chart, tip)
			}
		}
		if got := moves(); !strings.Contains(got, "1 of 4") || !strings.Contains(got, "more paid") || strings.Contains(got, "starting") {
			t.Errorf("zoomed in, it lists %q", got)
		}
		b.do(chromedp.Click(chromedp.CSS("button")))
		if tip := b.hover(heap, 0.75); !strings.HasPrefix(tip, "7.") {
			t.Errorf("zoomed out, it shows %q", tip)
		}
	})

	step("fits a narrow screen", func(t *testing.T) {
		b.do(chromedp.EmulateViewport(360, 1600))
		for _, share := range []float64{0.05, 0.5, 0.95} {
			tip := b.hover(limits, share)
			if width := eval[int](b, `document.documentElement.scrollWidth`); width > 360 || tip == "" {
				t.Errorf("the page is %d wide, with the tip %q", width, tip)
			}
		}
	})

	step("draws what little there is", func(t *testing.T) {
		url = b.open(page.Page{
			Curves: []page.Curve{{}, {Knee: 1, Points: []page.Point{{Count: 1, Speedup: 1}}}},
			Timelines: []page.Timeline{{}, {Panels: []page.Panel{
				{}, {Series: []page.Series{{Times: []float64{3}, Values: []float64{0}}}},
			}}},
		})
		if n := len(b.inked(0, 0, 0)); n != 2 || b.hover(0, 0.5) == "" || b.hover(1, 0.5) == "" {
			t.Errorf("%d charts, or one has no tip", n)
		}
	})

	// This also shows that the checks above can see a log.
	t.Run("runs no other script", func(t *testing.T) {
		b.t = t
		ran := eval[bool](b, `document.body.append(Object.assign(document.createElement("script"), {text: "window.ran = true"})); "ran" in window`)
		if logged, _ := b.heard(); ran || len(logged) != 1 || !strings.Contains(logged[0], "Content Security Policy") {
			t.Errorf("ran: %v; logged %q", ran, logged)
		}
	})
}

func (b *tab) theme(name string) {
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: name}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.t.Fatal(err)
	}
	b.settle()
}
