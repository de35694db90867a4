// Package plot gathers any number of samples into a timeline of bounded size.
package plot

import (
	"cmp"
	"slices"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/page"
)

// A Panel is one of the timeline's charts.
type Panel int

// The panels, from the top.
const (
	Limit Panel = iota
	Throughput
	Latency
	CPU
	Queues
	Threads
	Heap
	Collections
)

var panels = [...]page.Panel{
	Limit:       {Title: "Limit and in flight"},
	Throughput:  {Title: "Throughput", Unit: page.PerSecond},
	Latency:     {Title: "Latency", Unit: page.Seconds},
	CPU:         {Title: "CPU", Unit: page.Share},
	Queues:      {Title: "Run queues"},
	Threads:     {Title: "Threads"},
	Heap:        {Title: "Heap", Unit: page.Bytes},
	Collections: {Title: "Collections", Unit: page.PerSecond},
}

// maxGroups is how many limiters are drawn. More could not be told apart by colour,
// and each adds up to 400 kB to the page.
const maxGroups = 6

// A Plot is a set of series. The zero value is ready.
type Plot struct{ series []*Series }

// Series adds an empty series. Those of one limiter have its name as their group.
func (p *Plot) Series(panel Panel, style page.Style, name, group string) *Series {
	s := &Series{panel: panel, look: page.Series{Name: name, Style: style, Group: group}, width: finest, buckets: map[int64]*bucket{}}
	p.series = append(p.series, s)
	return s
}

// Timeline returns the panels that have samples, with the busiest groups. Series of
// one name in a panel are one quantity from several sources, so only the finest is drawn.
func (p *Plot) Timeline() page.Timeline {
	var t page.Timeline
	drawn := p.busiest()
	for i, panel := range panels {
		for _, s := range p.series {
			if s.panel == Panel(i) && s.added > 0 && s == p.finestLike(s) && (s.look.Group == "" || slices.Contains(drawn, s.look.Group)) {
				panel.Series = append(panel.Series, s.thinned())
			}
		}
		if len(panel.Series) > 0 {
			t.Panels = append(t.Panels, panel)
		}
	}
	return t
}

func (p *Plot) finestLike(s *Series) (best *Series) {
	for _, other := range p.series {
		if other.panel == s.panel && other.look.Name == s.look.Name && other.look.Group == s.look.Group &&
			(best == nil || other.added > best.added) {
			best = other
		}
	}
	return best
}

func (p *Plot) busiest() []string {
	var groups []string
	samples := make(map[string]int)
	for _, s := range p.series {
		if g := s.look.Group; g != "" {
			if _, seen := samples[g]; !seen {
				groups = append(groups, g)
			}
			samples[g] += s.added
		}
	}
	slices.SortStableFunc(groups, func(a, b string) int { return cmp.Compare(samples[b], samples[a]) })
	return groups[:min(len(groups), maxGroups)]
}
