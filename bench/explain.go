package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	recording "github.com/flyball-go/flyball/internal/record"
)

const explainUsage = `go run . explain [flags]

Builds the command, writes a generated log and recording of 1 GB each, in turn, to
the directory for temporary files, and measures flyball explain --html on them.
Peak memory is read only on Linux. It takes about a minute.`

// An explainInput writes the lines of one moment. Its figures are noise, which is
// the hardest to thin.
type explainInput struct {
	name  string
	write func(w io.Writer, i int, random *rand.Rand)
}

var explainInputs = []explainInput{{"log", writeLogLines}, {"recording", writeRecordingLines}}

func explainCommand(args []string) error {
	names := collect(explainInputs, func(in explainInput) string { return in.name })
	fs := flag.NewFlagSet("explain", flag.ExitOnError)
	only := fs.String("only", strings.Join(names, ","), "inputs to read")
	megabytes := fs.Int64("mb", 1000, "the size of each")
	if err := parseFlags(fs, args, explainUsage); err != nil {
		return err
	}
	chosen, err := parseList("only", *only, oneOf(names))
	if err != nil {
		return err
	}
	if *megabytes < 1 || *megabytes > 20_000 {
		return errors.New("-mb must be from 1 to 20000")
	}
	dir, err := os.MkdirTemp("", "flyball-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	flyball, input, html := filepath.Join(dir, "flyball.exe"), filepath.Join(dir, "input"), filepath.Join(dir, "page.html")
	if err := buildCommand(flyball); err != nil {
		return err
	}

	t := &table{{"input", "size", "verdict", "time", "peak RSS", "page", "under 100 MB and 5 MB"}}
	for _, in := range explainInputs {
		if !slices.Contains(chosen, in.name) {
			continue
		}
		if err := in.create(input, *megabytes*1e6); err != nil {
			return err
		}
		var out strings.Builder
		cmd, began := exec.Command(flyball, "explain", "--html", html, input), time.Now()
		cmd.Stdout, cmd.Stderr = &out, os.Stderr
		peak, err := watchPeak(cmd, highWater)
		if err != nil {
			return fmt.Errorf("explaining the %s: %w", in.name, err)
		}
		took := time.Since(began)
		page, err := os.Stat(html)
		if err != nil {
			return err
		}
		verdict, _, _ := strings.Cut(out.String(), ":")
		t.add(in.name, fmt.Sprint(*megabytes, " MB"), verdict, nanoseconds(float64(took)), number("%.0f MB", peak/1e6),
			number("%.2f MB", float64(page.Size())/1e6), fmt.Sprint(peak < 100e6 && page.Size() < 5e6))
	}
	fmt.Printf("%s.\n\n%v", platform(), t)
	return nil
}

func (in explainInput) create(path string, size int64) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	defer f.Close()
	w, random := bufio.NewWriterSize(f, 1<<20), rand.New(rand.NewPCG(1, 2))
	for i, written := 1, int64(0); written < size && err == nil; i++ {
		if in.write(w, i, random); i%500 == 0 {
			if err = w.Flush(); err == nil {
				written, err = f.Seek(0, io.SeekCurrent)
			}
		}
	}
	return err
}

// writeLogLines writes 100 ms of a busy server's journal.
func writeLogLines(w io.Writer, i int, r *rand.Rand) {
	const prefix = "Jan 02 15:04:05 host app[4242]: "
	fmt.Fprintf(w, prefix+"SCHED %dms: gomaxprocs=4 idleprocs=%d threads=%d spinningthreads=0 needspinning=1 idlethreads=2 runqueue=%d [ 3 0 1 %d ] schedticks=[ 9 9 9 9 ]\n",
		100*i, r.IntN(2), 8+r.IntN(4), r.IntN(500), r.IntN(20))
	fmt.Fprintf(w, prefix+"gc %d @%.3fs 2%%: 0.021+3.4+0.004 ms clock, 0.042+0.11/%d/0+0.008 ms cpu, 400->%d->%d MB, %d MB goal, 0 MB stacks, 0 MB globals, 4 P\n",
		i, float64(i)/10, r.IntN(16), 400+r.IntN(99), 200+r.IntN(99), 500+r.IntN(99))
	fmt.Fprintf(w, prefix+"level=INFO msg=served path=/items/%d status=200\n", r.Int())
}

// writeRecordingLines writes a decision of one of a hundred limiters, with a reason of its own.
func writeRecordingLines(w io.Writer, i int, r *rand.Rand) {
	limit, at := 1+r.IntN(500), time.Unix(1.8e9, 0).Add(time.Duration(i)*time.Millisecond)
	encoder := json.NewEncoder(w) // errors stay in w
	_ = encoder.Encode(recording.Line{
		Version: recording.Version, Time: at, PID: 1, ID: 1 + i%100,
		Decision: &recording.Decision{Limit: limit, SetPoint: 100 * r.Float64(), Reason: fmt.Sprintf("%d in flight gave %.2f× the rate of %d", limit, r.Float64(), i)},
		Observed: &recording.Observed{
			Limit: limit, Max: 1000, Running: limit, Bound: true, Elapsed: 0.1, Tasks: 100,
			Concurrency: float64(limit), Rate: recording.Round(1e4 * r.Float64()), Latency: recording.Round(r.Float64()), CPU: recording.Round(r.Float64()), Cores: 4,
		},
	})
	if i%50 == 0 {
		_ = encoder.Encode(recording.Line{Version: recording.Version, Time: at, PID: 1, Runtime: &recording.Runtime{Procs: 4, Runnable: r.IntN(9), Threads: 9, Heap: r.Int64N(1e9), Collections: i / 500}})
	}
}
