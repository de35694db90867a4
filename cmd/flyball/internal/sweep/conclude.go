package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const unseenWarning = "The command has no {n}, and no flyball limiter reported from it. " +
	"Unless it reads FLYBALL_LIMIT itself, the count has no way to reach it: put {n} where the count belongs."

// conclude puts the findings into words.
func (r *report) conclude(base *cell) {
	r.Notes = []string{}
	scored := slices.DeleteFunc(slices.Clone(r.Curves), func(c curve) bool { return !c.scored() })
	switch {
	case len(scored) == 0:
		r.Verdict = "No count could be scored."
	case r.Reach == unseen && !slices.ContainsFunc(scored, curve.varies):
		r.Verdict = "The count had no way to reach the program, so there is no knee."
		r.note("%s", unseenWarning)
		for i := range r.Curves {
			r.Curves[i].Knee, r.Curves[i].LowKnee = 0, 0
		}
	default:
		fastest := slices.MinFunc(scored, func(a, b curve) int { return cmp.Compare(a.at(a.Best).Seconds.Value, b.at(b.Best).Seconds.Value) })
		r.Verdict = fastest.verdict(base.setting)
		if r.Reach == unseen {
			r.note("%s", unseenWarning)
		}
		for _, c := range scored {
			r.describe(c)
		}
	}
	r.describeFailures()
	if r.Partial {
		r.note("The sweep was cut short: these are the runs that had finished.")
	}
}

func (r *report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// varies reports whether some count is clearly slower than the best.
func (c curve) varies() bool {
	_, best := c.at(c.Best).Seconds.bounds()
	return slices.ContainsFunc(c.Points, func(p point) bool {
		if p.Score == nil {
			return false
		}
		low, _ := p.Seconds.bounds()
		return low > best*(1+tolerance)
	})
}

func (c curve) where() string {
	if c.Procs == 0 {
		return ""
	}
	return fmt.Sprint(" with GOMAXPROCS=", c.Procs)
}

func (c curve) verdict(base setting) string {
	knee, where := c.at(c.Knee), c.where()
	if base == (setting{c.Knee, c.Procs}) {
		return fmt.Sprintf("The knee is at %d%s: %s, and no higher count is clearly faster.", c.Knee, where, seconds(knee.Seconds.Value))
	}
	return fmt.Sprintf("The knee is at %d%s: %s, %s times as fast as %v.", c.Knee, where, seconds(knee.Seconds.Value), figures(knee.Speedup.Value), base)
}

func (r *report) describe(c curve) {
	prefix := ""
	if len(r.Curves) > 1 {
		prefix = fmt.Sprintf("GOMAXPROCS=%d: ", c.Procs)
		r.note("%sThe knee is at %d, which takes %s.", prefix, c.Knee, seconds(c.at(c.Knee).Seconds.Value))
	}
	if c.LowKnee < c.Knee {
		r.note("%sNoise does not rule out a knee as low as %d. More --runs would tell.", prefix, c.LowKnee)
	}
	if c.Knee == c.Points[len(c.Points)-1].Count {
		r.note("%sNo count above %d was tried, and one may be faster.", prefix, c.Knee)
	}
	if c.OfBest != nil {
		interval := ""
		if low, high := c.OfBest.bounds(); c.OfBest.Interval != nil {
			interval = fmt.Sprintf(" (%.0f%% to %.0f%%)", 100*low, 100*high)
		}
		r.note("%sThe adaptive run takes %s: %.0f%%%s of the speed of the best count, %d.",
			prefix, seconds(c.Adaptive.Seconds.Value), 100*c.OfBest.Value, interval, c.Best)
	}
}

// describeFailures names together the settings that failed alike, and quotes the first.
func (r *report) describeFailures() {
	var first []*failure
	settings := map[string][]string{}
	for _, c := range r.Curves {
		for _, p := range c.all() {
			if f := p.Failure; f != nil {
				if settings[f.Message] == nil {
					first = append(first, f)
				}
				settings[f.Message] = append(settings[f.Message], setting{p.Count, c.Procs}.String())
			}
		}
	}
	for _, f := range first {
		quote := strings.TrimRight(strings.ReplaceAll("\n"+f.Stderr, "\n", "\n    "), " \n")
		r.note("Not scored: %s (%s).%s", strings.Join(settings[f.Message], ", "), f.Message, quote)
	}
}
