package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/flyball-go/flyball/internal/sim"
	"github.com/flyball-go/flyball/law"
)

const plotsUsage = `go run . plots [flags]

Draws the default law's limit, on simulated servers, for docs/law.md.`

// A plot is a run against a thrashing server that goes through some phases.
type plot struct {
	file, title string
	phase       time.Duration
	knees       []int
	top         int // of the axis
}

func plotsCommand(args []string) error {
	fs := flag.NewFlagSet("plots", flag.ExitOnError)
	dir := fs.String("dir", "../docs", "write to this `folder`")
	if err := parseFlags(fs, args, plotsUsage); err != nil {
		return err
	}
	for _, p := range []plot{
		{"climb.svg", "From cold: 10 ms tasks, a server that thrashes past 50", time.Second, []int{50}, 150},
		{"shift.svg", "The same server drops to 10, then rises to 100", 2 * time.Second, []int{50, 10, 100}, 200},
	} {
		if err := os.WriteFile(filepath.Join(*dir, p.file), []byte(p.draw()), 0o644); err != nil { //nolint:gosec // docs are public
			return err
		}
	}
	return nil
}

func (p plot) draw() string {
	const left, top, width, height, samples = 50, 40, 680, 200, 680
	total := p.phase * time.Duration(len(p.knees))
	x := func(t time.Duration) float64 { return left + width*float64(t)/float64(total) }
	y := func(n int) float64 { return top + height*(1-min(float64(n)/float64(p.top), 1)) }

	var svg, limit, knee strings.Builder
	server := &sim.Crowded{Time: sim.Uniform(10*time.Millisecond, 0.1)}
	w := sim.New(1, server)
	for i, k := range p.knees {
		if server.Curve = sim.Thrash(k, 0.75); i == 0 {
			w.Join(law.Knee(), sim.Endless)
		}
		end := w.Now() + p.phase
		fmt.Fprintf(&knee, "%.0f,%.0f %.0f,%.0f ", x(w.Now()), y(k), x(end), y(k))
		for w.Now() < end {
			from, n := w.Now(), w.Clients[0].Limit()
			for w.Now() < end && w.Clients[0].Limit() == n {
				w.Run(total / samples)
			}
			fmt.Fprintf(&limit, "%.0f,%.0f %.0f,%.0f ", x(from), y(n), x(w.Now()), y(n))
		}
	}

	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 275" font-family="sans-serif" font-size="13">
<rect width="760" height="275" fill="white"/>
<text x="%d" y="22" font-weight="bold">%s</text>
<text x="640" y="22" fill="#1f6feb">limit</text><text x="690" y="22" fill="#bc4c00">knee</text>
`, left, p.title)
	for n := 0; n <= p.top; n += 50 {
		fmt.Fprintf(&svg, `<path d="M%d %.0fh%d" stroke="#ddd"/><text x="%d" y="%.0f" text-anchor="end">%d</text>`+"\n", left, y(n), width, left-8, y(n)+4, n)
	}
	for t := time.Duration(0); t <= total; t += p.phase / 2 {
		fmt.Fprintf(&svg, `<text x="%.0f" y="262" text-anchor="middle">%g s</text>`+"\n", x(t), t.Seconds())
	}
	fmt.Fprintf(&svg, `<polyline points="%s" fill="none" stroke="#bc4c00" stroke-dasharray="5 4"/>
<polyline points="%s" fill="none" stroke="#1f6feb" stroke-width="1.6"/>
</svg>
`, knee.String(), limit.String())
	return svg.String()
}
