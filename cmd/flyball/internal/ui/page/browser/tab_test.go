//go:build linux && !race

package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/page"
)

// A tab is a browser that can reach no host, and what its pages logged and asked for.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu               sync.Mutex
	logged, requests []string
}

func chromium(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatal("needs chromium, which is not installed")
	}
	t.Skip("needs chromium, which is not installed")
	return ""
}

func newTab(t *testing.T) *tab {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), time.Minute)
	t.Cleanup(cancel)
	// chromedp adds a new, empty --user-data-dir, which it removes.
	ctx, cancel = chromedp.NewExecAllocator(ctx,
		chromedp.ExecPath(chromium(t)), chromedp.Headless, chromedp.NoFirstRun,
		chromedp.Flag("disable-gpu", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
		chromedp.Flag("no-sandbox", os.Getuid() == 0),
	)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := &tab{t: t, ctx: ctx}
	if err := chromedp.Listen(ctx, b.hear); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *tab) hear(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, e.Request.URL)
	case *log.EventEntryAdded:
		if e.Entry.Level != "verbose" { // such as that a handler was slow
			b.logged = append(b.logged, e.Entry.Text)
		}
	case *runtime.EventConsoleAPICalled:
		b.logged = append(b.logged, fmt.Sprint("console.", e.Type))
	case *runtime.EventExceptionThrown:
		b.logged = append(b.logged, e.ExceptionDetails.Exception.Description)
	}
}

// heard returns what has been logged and requested since the last call.
func (b *tab) heard() (logged, requests []string) {
	b.settle()
	b.mu.Lock()
	defer b.mu.Unlock()
	logged, requests, b.logged, b.requests = b.logged, b.requests, nil, nil
	return logged, requests
}

func (b *tab) open(p page.Page) (url string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), "page.html")
	if err := page.WriteFile(path, p); err != nil {
		b.t.Fatal(err)
	}
	b.do(chromedp.Navigate("file://" + path))
	return "file://" + path
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
	b.settle()
}

// settle waits out the frames in which charts are resized and then drawn.
func (b *tab) settle() {
	eval[bool](b, `(async () => { for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame); return true })()`)
}

func eval[T any](b *tab, format string, args ...any) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// spot returns the point that is a share of the way across a chart.
func (b *tab) spot(chart int, share float64) (x, y float64) {
	p := eval[[2]float64](b, `{
		const plot = document.querySelectorAll(".u-over")[%d];
		plot.scrollIntoView({block: "nearest"});
		const box = plot.getBoundingClientRect();
		[box.x + %f * box.width, box.y + box.height / 2]
	}`, chart, share)
	return p[0], p[1]
}

// hover returns the text of the tips that are shown with the pointer at a spot.
func (b *tab) hover(chart int, share float64) string {
	x, y := b.spot(chart, share)
	b.do(chromedp.MouseEvent("mouseMoved", x, y))
	return eval[string](b, `[...document.querySelectorAll(".tip:not([hidden])")].map(e => e.innerText).join("|")`)
}

// inked returns how many pixels of each chart have the colour given.
func (b *tab) inked(red, green, blue int) []int {
	return eval[[]int](b, `[...document.querySelectorAll("canvas")].map(({width, height}, i) => {
		const copy = new OffscreenCanvas(width, height).getContext("2d");
		copy.drawImage(document.querySelectorAll("canvas")[i], 0, 0);
		const pixels = copy.getImageData(0, 0, width, height).data;
		return pixels.filter((_, at) => at %% 4 == 0 && [%d, %d, %d].every((v, c) => Math.abs(pixels[at + c] - v) < 4)).length;
	})`, red, green, blue)
}
