package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const shellUsage = `go run . shell [flags]

Builds the command, and times flyball run and flyball xargs, with no -j, beside
xargs and GNU parallel. Contenders take turns. It needs xargs, parallel, gzip and
curl, and 3 GB of memory, and takes about three minutes.`

type shellRow struct {
	name string
	run  func(*shellStudy) error
}

var shellRows = []shellRow{
	{"true", (*shellStudy).trivial},
	{"sleep", (*shellStudy).sleep},
	{"gzip", (*shellStudy).gzip},
	{"curl", (*shellStudy).curl},
	{"memory", (*shellStudy).memory},
	{"lines", (*shellStudy).lines},
}

// A shellStudy is a grainStudy whose contenders are commands.
type shellStudy struct {
	grainStudy
	flyball string // the binary
}

func shellCommand(args []string) error {
	names := collect(shellRows, func(r shellRow) string { return r.name })
	s := &shellStudy{grainStudy: grainStudy{targets: table{{"work", "measure", "flyball", "target", "met"}}}}
	fs := flag.NewFlagSet("shell", flag.ExitOnError)
	only := fs.String("only", strings.Join(names, ","), "rows to run")
	fs.IntVar(&s.reps, "reps", 3, "turns of each timed contender; the median is kept")
	if err := parseFlags(fs, args, shellUsage); err != nil {
		return err
	}
	chosen, err := parseList("only", *only, oneOf(names))
	if err != nil {
		return err
	}
	if s.reps < 1 {
		return errors.New("-reps must be positive")
	}
	dir, err := os.MkdirTemp("", "flyball-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	s.flyball = filepath.Join(dir, "flyball")
	if err := buildCommand(s.flyball); err != nil {
		return err
	}

	fmt.Printf("%s; median of %d.\n", platform(), s.reps)
	for _, row := range shellRows {
		if !slices.Contains(chosen, row.name) {
			continue
		}
		if err := row.run(s); err != nil {
			return err
		}
	}
	fmt.Printf("\n## Targets\n\n%v", &s.targets)
	return nil
}

// buildCommand builds the flyball command at path.
func buildCommand(path string) error {
	if out, err := exec.Command("go", "build", "-C", "..", "-o", path, "./cmd/flyball").CombinedOutput(); err != nil {
		return fmt.Errorf("building the command: %w\n%s", err, out)
	}
	return nil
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
	fmt.Printf("\n## %s\n\n%v", title, t)
	return ratios[len(peers):], nil
}
