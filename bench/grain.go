package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/pprof"
	"time"
)

const grainUsage = `go run . grain [flags]

Times flyball, with no options, on small work, pipelines and batches, beside its
peers and code tuned by hand. Contenders take turns. It takes about two minutes.`

type grainStudy struct{ scorecard }

func grainCommand(args []string) error {
	g, fs := &grainStudy{}, newFlags(grainUsage)
	rows := chooseRows(fs,
		row{"acquire", g.acquire},
		row{"foreach", g.forEach},
		row{"reduce-small", g.reduceSmall},
		row{"reduce-large", g.reduceLarge},
		row{"stream", g.stream},
		row{"pipeline", g.pipeline},
		row{"batch", g.batch},
		row{"recording", g.recording},
		row{"scaling", g.scaling},
		row{"contention", g.contention},
	)
	reps := fs.count("reps", 3, "turns of each contender, tripled for quick work; the median is kept")
	profile := fs.String("cpuprofile", "", "afterwards run flyball alone, 2 s for each table, and profile it to this `file`")
	fs.parse(args)
	g.reps = *reps
	if err := capMemory(); err != nil {
		return err
	}
	fmt.Printf("%s; median of %d, or of %d for quick work.\n", platform(), g.reps, g.quickReps())
	if err := g.run(*rows); err != nil || *profile == "" {
		return err
	}
	return g.profile(*profile)
}

func (g *grainStudy) quickReps() int { return 3 * g.reps }

// profile runs flyball again by itself, so that the profiler slows no timing.
func (g *grainStudy) profile(path string) (err error) {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if err := pprof.StartCPUProfile(f); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	for _, h := range g.heats {
		if _, err := h.turn(h.entrants[len(h.entrants)-1], 2*time.Second); err != nil {
			return err
		}
	}
	return nil
}
