package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const shellUsage = `go run . shell [flags]

Builds the command, and times flyball run and flyball xargs, with no -j, beside
xargs and GNU parallel. Contenders take turns. It needs xargs, parallel, gzip and
curl, and 3 GB of memory, and takes about three minutes.`

// A shellStudy measures the flyball command.
type shellStudy struct {
	scorecard
	dir     string // for temporary files
	flyball string // the binary
}

func shellCommand(args []string) error {
	s, fs := &shellStudy{}, newFlags(shellUsage)
	rows := chooseRows(fs,
		row{"true", s.trivial},
		row{"sleep", s.sleep},
		row{"gzip", s.gzip},
		row{"curl", s.curl},
		row{"memory", s.memory},
		row{"lines", s.lines},
	)
	reps := fs.count("reps", 3, "turns of each timed contender; the median is kept")
	fs.parse(args)
	s.reps = *reps
	return s.withCommand(func() error {
		fmt.Printf("%s; median of %d.\n", platform(), s.reps)
		return s.run(*rows)
	})
}

// withCommand calls f with s.dir made, and s.flyball built unless it was given.
func (s *shellStudy) withCommand(f func() error) (err error) {
	s.dir, err = os.MkdirTemp("", "flyball-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(s.dir)
	if s.flyball == "" {
		s.flyball = filepath.Join(s.dir, "flyball.exe") // Windows needs the suffix, and others ignore it
		build := exec.Command("go", "build", "-o", s.flyball, "github.com/flyball-go/flyball/cmd/flyball")
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("building the command: %w\n%s", err, out)
		}
	}
	return f()
}

// A tool runs a command for each line of its input.
type tool struct {
	name string
	args []string
}

func fixedXargs(n int) tool {
	return tool{fmt.Sprint("xargs -P", n), []string{"xargs", "-n1", fmt.Sprint("-P", n)}}
}

// verbs returns flyball's two tools.
func (s *shellStudy) verbs(flags ...string) []tool {
	return []tool{
		{"flyball run", append([]string{s.flyball, "run"}, flags...)},
		{"flyball xargs", append([]string{s.flyball, "xargs", "-n1"}, flags...)},
	}
}

// A shellJob is a command, and the lines to run it for. Its words must mean nothing
// to a shell, since some tools use one.
type shellJob struct {
	command []string
	input   []byte
}

func repeated(n int, line string, command ...string) shellJob {
	return shellJob{command, bytes.Repeat([]byte(line+"\n"), n)}
}

// under returns the job's process, whose output is discarded.
func (j shellJob) under(t tool) *exec.Cmd {
	cmd := exec.Command(t.args[0], slices.Concat(t.args[1:], j.command)...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(j.input), os.Stderr
	return cmd
}

// compare races the verbs against peers and prints the table. It returns each
// verb's time over the first peer's.
func (s *shellStudy) compare(title string, j shellJob, peers ...tool) ([]float64, error) {
	tools := slices.Concat(peers, s.verbs())
	h := heat{title: title, entrants: collect(tools, func(t tool) entrant {
		return entrant{t.name, func() error { return j.under(t).Run() }}
	})}
	times, err := h.race(s.reps)
	if err != nil {
		return nil, err
	}
	ratios := collect(times, func(t timing) float64 { return t.ns / times[0].ns })
	t := &table{{"contender", "time", "÷ " + peers[0].name}}
	for i, tool := range tools {
		t.add(tool.name, nanoseconds(times[i].ns), twoPlaces(ratios[i]))
	}
	t.print(title)
	return ratios[len(peers):], nil
}
