package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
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

type fleetStudy struct {
	shellStudy
	server string
	length time.Duration
	queues int
}

func fleetCommand(args []string) error {
	s, fs := &fleetStudy{}, newFlags(fleetUsage)
	rows := chooseRows(fs, row{"capped", s.capped}, row{"thrash", s.thrash})
	reps := fs.count("reps", 3, "turns of each contender; the median is kept")
	length := fs.duration("length", 30*time.Second, time.Second, time.Hour, "the work for the thrashing server, at its best rate")
	fs.StringVar(&s.flyball, "flyball", "", "the command, if it is already built")
	fs.parse(args)
	s.reps, s.length = *reps, *length
	return s.withCommand(func() error {
		stop, err := s.serve(filepath.Join(s.dir, "queues"))
		if err != nil {
			return err
		}
		defer stop()
		fmt.Printf("%s; median of %d.\n", platform(), s.reps)
		return s.run(*rows)
	})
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
	_, s.server, _ = strings.Cut(strings.TrimSpace(line), "listening on ")
	if s.server == "" {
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
