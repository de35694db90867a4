package main

import "slices"

// A figure is a contender's standing on one workload, or on several combined.
type figure struct {
	score, worst      float64 // worst is the lowest score that was combined
	inFlight, settled float64 // as multiples of the knee
	failed            float64 // share of attempts
	peak              float64 // bytes
	peakRatio         float64 // to the best fixed limit's
	runs, died        int
}

// typical takes the median of each value over the repetitions of window w.
// A dead run counts as no goodput, and says nothing about the other values.
func typical(reps [][]measure, w int) (m measure, failed float64, died int) {
	all := collect(reps, func(run []measure) measure { return run[w] })
	m.Goodput = medianOf(all, func(m measure) float64 { return m.Goodput })
	live := slices.DeleteFunc(all, func(m measure) bool { return m.Died != "" })
	if len(live) == 0 {
		return m, 0, len(reps)
	}
	m.InFlight = medianOf(live, func(m measure) float64 { return m.InFlight })
	m.Settled = medianOf(live, func(m measure) float64 { return m.Settled })
	m.PeakRSS = int64(medianOf(live, func(m measure) float64 { return float64(m.PeakRSS) }))
	return m, medianOf(live, measure.failedShare), len(reps) - len(live)
}

// figure scores a contender over window w. Where the best fixed limit itself
// died there is no denominator, and the score is NaN.
func (r result) figure(contender string, w int) figure {
	m, failed, died := typical(r.Runs[contender], w)
	best, _, _ := typical(r.Runs[bestFixed], w)
	knee := float64(r.Limits[w].Knee)
	score := ratio(m.Goodput, best.Goodput)
	return figure{
		score: score, worst: score,
		inFlight: m.InFlight / knee, settled: m.Settled / knee,
		failed: failed,
		peak:   float64(m.PeakRSS), peakRatio: ratio(float64(m.PeakRSS), float64(best.PeakRSS)),
		runs: len(r.Runs[contender]), died: died,
	}
}

// shiftFigure scores a contender over all phases. They are equal parts of one
// run, so their scores are averaged.
func (r result) shiftFigure(contender string) figure {
	phases := make([]figure, len(r.Windows))
	for w := range phases {
		phases[w] = r.figure(contender, w)
	}
	f, last := combine(phases), phases[len(phases)-1]
	f.score = mean(collect(phases, func(f figure) float64 { return f.score }))
	f.runs, f.died = last.runs, last.died
	if 2*last.died > last.runs {
		f.score = 0
	}
	f.worst = f.score
	return f
}

// combine takes the geometric mean of ratios, the mean of failure shares and
// the highest peak.
func combine(figures []figure) figure {
	var out figure
	var live []figure
	for _, f := range figures {
		out.runs += f.runs
		out.died += f.died
		out.peak = max(out.peak, f.peak)
		if f.died < f.runs {
			live = append(live, f)
		}
	}
	out.score = geomean(collect(figures, func(f figure) float64 { return f.score }))
	out.worst = slices.Min(collect(figures, func(f figure) float64 { return f.worst }))
	out.inFlight = geomean(collect(live, func(f figure) float64 { return f.inFlight }))
	out.settled = geomean(collect(live, func(f figure) float64 { return f.settled }))
	out.peakRatio = geomean(collect(live, func(f figure) float64 { return f.peakRatio }))
	out.failed = mean(collect(live, func(f figure) float64 { return f.failed }))
	return out
}
