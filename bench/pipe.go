package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

const pipeUsage = `go run . pipe [flags]

Builds the command, and times flyball run --pipepart and --pipe, with no -j and no
--block, beside GNU parallel at several of each. The jobs are wc -l, so that it is
the cutting and feeding that is timed, and their counts are checked. The file is in
the page cache. It needs parallel, and room for the file in memory and in $TMPDIR.`

// A pipeStudy measures the cutting of one large input.
type pipeStudy struct {
	shellStudy
	file  string
	size  int
	lines int
	jobs  []int
}

func pipeCommand(args []string) error {
	s, fs := &pipeStudy{}, newFlags(pipeUsage)
	rows := chooseRows(fs,
		row{"pipepart", func() error { return s.mode("--pipepart", 1, "-1", "-10", "10M") }},
		row{"pipe", func() error { return s.mode("--pipe", 2, "1M", "10M", "100M") }},
	)
	megabytes := fs.count("size", 300, "the size of the file, in MB")
	reps := fs.count("reps", 3, "turns of flyball and of parallel's best; the median is kept")
	fs.parse(args)
	cores := runtime.NumCPU()
	s.reps, s.size, s.jobs = *reps, *megabytes*1e6, slices.Compact([]int{max(1, cores/2), cores, 2 * cores})
	return s.withCommand(func() error {
		s.file = filepath.Join(s.dir, "lines")
		if err := s.writeLines(); err != nil {
			return err
		}
		fmt.Printf("%s; %d MB; median of %d.\n", platform(), *megabytes, s.reps)
		return s.run(*rows)
	})
}

// writeLines fills the file with lines of 20 to 120 bytes.
func (s *pipeStudy) writeLines() error {
	f, err := os.Create(s.file)
	if err != nil {
		return err
	}
	w, random, text := bufio.NewWriterSize(f, 1<<20), rand.New(rand.NewPCG(1, 1)), strings.Repeat("some words, ", 10)+"\n"
	for written := 0; written < s.size; s.lines++ {
		line := text[random.IntN(100):]
		_, _ = w.WriteString(line) // Flush reports it
		written += len(line)
	}
	return errors.Join(w.Flush(), f.Sync(), f.Close())
}

// mode holds flyball to a multiple of parallel's speed at its best setting. That is run
// again, since it may have won by luck.
func (s *pipeStudy) mode(flag string, target float64, blocks ...string) error {
	var best tool
	var least time.Duration
	t := &table{{"contender", "time", "MB/s", "peak memory of the first process"}}
	show := func(name string, r pipeRun) {
		t.add(name, nanoseconds(float64(r.took)), number("%.0f", float64(s.size)/1e6/r.took.Seconds()), mebibytes(r.memory))
	}
	for _, jobs := range s.jobs {
		for _, block := range blocks {
			args := []string{"parallel", "--will-cite", flag, fmt.Sprint("-j", jobs), "--block", block}
			gnu := tool{"parallel " + strings.Join(args[3:], " "), args}
			r, err := s.once(gnu)
			if err != nil {
				return err
			}
			log.Printf("%s: %s took %.2f s", flag, gnu.name, r.took.Seconds())
			show(gnu.name+", once", r)
			if least == 0 || r.took < least {
				best, least = gnu, r.took
			}
		}
	}
	tools := []tool{best, {"flyball run", []string{s.flyball, "run", flag}}}
	turns, err := takeTurns(tools, s.reps, func(t tool, _ int) (pipeRun, error) { return s.once(t) })
	if err != nil {
		return err
	}
	medians := collect(turns, func(runs []pipeRun) pipeRun {
		return pipeRun{
			time.Duration(medianOf(runs, func(r pipeRun) float64 { return float64(r.took) })),
			medianOf(runs, func(r pipeRun) float64 { return r.memory }),
		}
	})
	for i, tool := range tools {
		show(tool.name, medians[i])
	}
	t.print(flag + " wc -l")
	s.atLeast(flag, "speed ÷ "+best.name, float64(medians[0].took)/float64(medians[1].took), target)
	return nil
}

type pipeRun struct {
	took   time.Duration
	memory float64
}

// once counts the file's lines with t. For --pipe they come through a pipe, from cat.
func (s *pipeStudy) once(t tool) (r pipeRun, err error) {
	var counts bytes.Buffer
	cmd := exec.Command(t.args[0], t.args[1:]...)
	cmd.Stdout, cmd.Stderr = &counts, os.Stderr
	began := time.Now()
	if slices.Contains(t.args, "--pipepart") {
		cmd.Args = append(cmd.Args, "-a", s.file)
	} else {
		cat := exec.Command("cat", s.file)
		var pipe io.ReadCloser
		if pipe, err = cat.StdoutPipe(); err != nil {
			return r, err
		}
		if err := cat.Start(); err != nil {
			return r, err
		}
		defer func() { _, _ = pipe.Close(), cat.Wait() }() // the count shows a failure
		cmd.Stdin = pipe
	}
	cmd.Args = append(cmd.Args, "wc", "-l")
	if r.memory, err = watchPeak(cmd, highWater); err != nil {
		return r, fmt.Errorf("%s: %w", t.name, err)
	}
	r.took = time.Since(began)
	lines := 0
	for count := range strings.FieldsSeq(counts.String()) {
		n, _ := strconv.Atoi(count) // other text leaves the sum wrong
		lines += n
	}
	return r, expect(lines, s.lines)
}
