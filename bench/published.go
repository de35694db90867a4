package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/flyball-go/flyball/bench/published"
)

const publishedUsage = `go run . published [flags]

Reruns the published experiments with their original contenders, a sweep of fixed
limits, law.PID and the default law. Each run has a process of its own, capped at
3 GiB, in which a job of under 100 ms is repeated. It takes about four minutes.`

const publishedLegend = `Peak heap is what the heap took from the system, input included, in steps of about 4 MiB.
The collector's share is of the CPU time that was not idle, by the runtime's estimate.`

// The better of these two is the guess.
const corePool, guessPool = "pool of GOMAXPROCS", "pool of 32"

func publishedCommand(args []string) error {
	fs := newFlags(publishedUsage)
	experiments := choose(fs, "only", "experiments to run", published.All(), func(e published.Experiment) string { return e.Name })
	scale := fs.number("scale", 0.05, 1e-6, 1, "share of the published size for 4mb, 400kb, 40kb and chan")
	reps := fs.count("reps", 3, "runs of each contender; the median is kept")
	fs.parse(args)
	fmt.Printf("%s; median of %d.\n%s\n", platform(), *reps, publishedLegend)
	for _, e := range *experiments {
		if err := rerunAll(e, *scale, *reps); err != nil {
			return fmt.Errorf("%s: %w", e.Name, err)
		}
	}
	return nil
}

func rerunAll(e published.Experiment, scale float64, reps int) (err error) {
	r, title := rerun{Experiment: e.Name, Size: e.Size}, e.Title
	if e.Long {
		r.Size = max(1, int(scale*float64(e.Size)))
	}
	if e.Size > 0 {
		title = fmt.Sprintf(title, r.Size)
	}
	if r.Size != e.Size {
		title += fmt.Sprintf(" (published: %d)", e.Size)
	}
	if e.Prepare != nil {
		r.Dir, err = os.MkdirTemp("", "flyball-bench")
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(r.Dir)) }()
		if err := e.Prepare(r.Dir, r.Size); err != nil {
			return err
		}
	}
	curve := r.sweep(e.Limits)
	if r.Limit == 0 {
		return errors.New("no fixed limit finished")
	}
	contenders := slices.Concat(e.Originals, []string{fixed, corePool, guessPool, pidLaw, defaultLaw})
	fmt.Printf("\n## %s\n\n%v\n%v", title, r.compare(contenders, reps), curve)
	return nil
}

// run returns no bill if the child died, which is a result and not an error.
func (r rerun) run(contender string) []bill {
	r.Contender = contender
	if limit, ok := map[string]int{corePool: runtime.GOMAXPROCS(0), guessPool: guessedPool}[contender]; ok {
		r.Contender, r.Limit = fixed, limit
	}
	bills, died, err := isolate[bill](child{command: publishedChildName, answers: 1, timeout: 10 * time.Minute}, r)
	if len(bills) == 0 {
		log.Printf("%s, %s: died: %s", r.Experiment, contender, cmp.Or(died, fmt.Sprint(err)))
	}
	return bills
}

// sweep runs each limit once and the quickest few again, since one may have
// been lucky. It leaves the winner in r.Limit.
func (r *rerun) sweep(limits []int) *table {
	bills := map[int][]bill{}
	try := func(limits []int) {
		for _, limit := range limits {
			trial := *r
			trial.Limit = limit
			bills[limit] = append(bills[limit], trial.run(fixed)...)
		}
	}
	took := func(limit int) float64 { return medianOf(bills[limit], bill.time) }
	byTime := func(a, b int) int { return cmp.Compare(took(a), took(b)) }
	try(limits)
	best := slices.DeleteFunc(slices.Clone(limits), func(limit int) bool { return len(bills[limit]) == 0 })
	slices.SortFunc(best, byTime)
	best = best[:min(len(best), finalists)]
	if len(best) > 0 {
		try(best)
		r.Limit = slices.MinFunc(best, byTime)
	}
	t := &table{}
	row := func(name string, cell func(limit int) string) {
		t.add(append([]string{name}, collect(limits, cell)...)...)
	}
	row("fixed limit", strconv.Itoa)
	row("time", func(limit int) string { return nanoseconds(took(limit)) })
	row("peak heap", func(limit int) string { return mebibytes(medianOf(bills[limit], bill.heap)) })
	return t
}

func (b bill) time() float64 { return b.Nanoseconds }

func (b bill) heap() float64 { return b.PeakHeap }

func (r rerun) compare(contenders []string, reps int) *table {
	turns, _ := takeTurns(contenders, reps, func(name string, _ int) ([]bill, error) { return r.run(name), nil })
	bills := map[string][]bill{}
	for i, name := range contenders {
		bills[name] = slices.Concat(turns[i]...)
	}
	took := func(name string) float64 { return medianOf(bills[name], bill.time) }
	t := &table{{"contender", "time", "speed ÷ the first's", "speed ÷ best fixed", "speed ÷ the guess", "peak heap", "collections", "collector's share", "died"}}
	for _, name := range contenders {
		label := name
		if name == fixed {
			label = fmt.Sprintf("%s (%d)", bestFixed, r.Limit)
		}
		t.add(label, nanoseconds(took(name)), twoPlaces(took(contenders[0])/took(name)), twoPlaces(took(fixed)/took(name)),
			twoPlaces(min(took(corePool), took(guessPool))/took(name)),
			mebibytes(medianOf(bills[name], bill.heap)),
			number("%.0f", medianOf(bills[name], func(b bill) float64 { return b.Collections })),
			number("%.0f%%", medianOf(bills[name], func(b bill) float64 { return 100 * b.CollectorShare })),
			fmt.Sprintf("%d/%d", reps-len(bills[name]), reps))
	}
	return t
}
