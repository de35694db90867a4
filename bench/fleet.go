package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const fleetUsage = `go run . fleet [flags]

Builds the command, starts flyball queue serve on loopback, and times queues from
the start of their workers, each a process, to the end of their last job. It needs
sleep and curl, and takes about three and a half minutes.`

var fleetRows = []struct {
	name string
	run  func(*fleetStudy) error
}{
	{"capped", (*fleetStudy).capped},
	{"thrash", (*fleetStudy).thrash},
}

type fleetStudy struct {
	grainStudy
	flyball string // the binary
	server  string
	length  time.Duration
	queues  int
}

func fleetCommand(args []string) error {
	s := &fleetStudy{grainStudy: grainStudy{targets: table{{"work", "measure", "flyball", "target", "met"}}}}
	fs := flag.NewFlagSet("fleet", flag.ExitOnError)
	only := fs.String("only", "capped,thrash", "rows to run")
	fs.IntVar(&s.reps, "reps", 3, "turns of each contender; the median is kept")
	fs.DurationVar(&s.length, "length", 30*time.Second, "the work for the thrashing server, at its best rate")
	fs.StringVar(&s.flyball, "flyball", "", "the command, if it is already built")
	if err := parseFlags(fs, args, fleetUsage); err != nil {
		return err
	}
	chosen, err := parseList("only", *only, oneOf([]string{"capped", "thrash"}))
	if err != nil {
		return err
	}
	if s.reps < 1 || s.length < time.Second {
		return errors.New("-reps must be positive, and -length a second or more")
	}
	dir, err := os.MkdirTemp("", "flyball-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if s.flyball == "" {
		s.flyball = filepath.Join(dir, "flyball")
		if err := buildCommand(s.flyball); err != nil {
			return err
		}
	}
	stop, err := s.serve(filepath.Join(dir, "queues"))
	if err != nil {
		return err
	}
	defer stop()

	fmt.Printf("%s; median of %d.\n", platform(), s.reps)
	for _, row := range fleetRows {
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

func (s *fleetStudy) serve(dir string) (stop func(), err error) {
	cmd := exec.Command(s.flyball, "queue", "serve", "--dir", dir, "--listen", "127.0.0.1:0")
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	log := bufio.NewReader(stderr)
	line, _ := log.ReadString('\n')
	var ok bool
	if _, s.server, ok = strings.Cut(strings.TrimSpace(line), "listening on "); !ok {
		stop()
		return nil, fmt.Errorf("starting the server: %s", line)
	}
	go func() { _, _ = io.Copy(os.Stderr, log) }()
	return stop, nil
}

func (s *fleetStudy) verb(ctx context.Context, verb, queue string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, s.flyball, slices.Concat([]string{"queue", verb, queue, "--server", s.server}, args)...)
}

// rate puts j in a new queue, and returns the jobs a second with which workers drain it.
func (s *fleetStudy) rate(j shellJob, workers int, flags ...string) (float64, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*s.length+time.Minute)
	defer cancel()
	s.queues++
	queue := fmt.Sprint("q", s.queues)
	submit := s.verb(ctx, "submit", queue)
	submit.Stdin = bytes.NewReader(j.input)
	if out, err := submit.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%w: %s", err, out)
	}

	began, exits := time.Now(), make(chan error, workers)
	for range workers {
		cmd := s.verb(ctx, "work", queue, slices.Concat(flags, []string{"--drain", "--"}, j.command)...)
		cmd.Stderr = os.Stderr
		go func() { exits <- cmd.Run() }()
	}
	err := <-exits // every job has ended
	took := time.Since(began)
	for range workers - 1 {
		err = errors.Join(err, <-exits)
	}
	if err != nil {
		return 0, fmt.Errorf("a worker: %w", err)
	}

	var status struct{ Succeeded int }
	out, err := s.verb(ctx, "status", queue, "--json").Output()
	if err == nil {
		err = json.Unmarshal(out, &status)
	}
	if want := bytes.Count(j.input, []byte("\n")); err == nil && status.Succeeded != want {
		err = fmt.Errorf("%d jobs of %d succeeded", status.Succeeded, want)
	}
	return float64(status.Succeeded) / took.Seconds(), err
}
