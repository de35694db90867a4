package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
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
	fs := newFlags(explainUsage)
	inputs := choose(fs, "only", "inputs to read", explainInputs, func(in explainInput) string { return in.name })
	megabytes := define(fs, "mb", "1000", "the size of each", between(1, 20_000, strconv.Atoi))
	fs.parse(args)
	var s shellStudy
	return s.withCommand(func() error { return s.explain(*inputs, *megabytes) })
}

func (s *shellStudy) explain(inputs []explainInput, megabytes int) error {
	input, html := filepath.Join(s.dir, "input"), filepath.Join(s.dir, "page.html")
	t := &table{{"input", "size", "verdict", "time", "peak RSS", "page", "under 100 MB and 5 MB"}}
	for _, in := range inputs {
		if err := in.create(input, int64(megabytes)*1e6); err != nil {
			return err
		}
		var out strings.Builder
		cmd, began := exec.Command(s.flyball, "explain", "--html", html, input), time.Now()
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
		t.add(in.name, fmt.Sprint(megabytes, " MB"), verdict, nanoseconds(float64(took)), number("%.0f MB", peak/1e6),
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
	for i := 1; ; i++ {
		in.write(w, i, random) // an error stays in w
		if i%500 != 0 {
			continue
		}
		if err := w.Flush(); err != nil {
			return err
		}
		if info, err := f.Stat(); err != nil || info.Size() >= size {
			return err
		}
	}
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
	start := fmt.Sprintf(`{"flyball":1,"time":%q,"pid":1`, at.Format(time.RFC3339Nano))
	fmt.Fprintf(w, `%s,"id":%d,"decision":{"limit":%d,"set_point":%g,"reason":"%[3]d in flight gave %.2[5]f× the rate of %d"},`,
		start, 1+i%100, limit, 100*r.Float64(), r.Float64(), i)
	fmt.Fprintf(w, `"observed":{"limit":%d,"max":1000,"running":%[1]d,"waiting":0,"bound":true,"elapsed":0.1,"done":0,"tasks":100,`+
		`"concurrency":%[1]d,"rate":%.5g,"latency":%.5g,"grain":0,"cpu":%.5g,"cores":4,"memory":0,"task_memory":0}}`+"\n",
		limit, 1e4*r.Float64(), r.Float64(), r.Float64())
	if i%50 == 0 {
		fmt.Fprintf(w, `%s,"runtime":{"procs":4,"runnable":%d,"threads":9,"heap":%d,"collections":%d}}`+"\n", start, r.IntN(9), r.Int64N(1e9), i/500)
	}
}
