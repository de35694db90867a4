package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

const (
	hogChildName = "shell-hog"
	hogBytes     = 300e6
)

// hogChild waits, takes its memory a little at a time, holds it, and says so.
func hogChild([]string) error {
	const steps = 10
	time.Sleep(300 * time.Millisecond)
	var held [steps][]byte
	for i := range held {
		held[i] = make([]byte, hogBytes/steps)
		for at := 0; at < len(held[i]); at += os.Getpagesize() {
			held[i][at] = 1
		}
		time.Sleep(30 * time.Millisecond)
	}
	time.Sleep(time.Second)
	runtime.KeepAlive(held)
	_, err := fmt.Println("done")
	return err
}

// memory runs each hog as a grandchild, once for each contender.
func (s *shellStudy) memory() error {
	const jobs, limit = 8, 1 << 30
	self, err := os.Executable()
	if err != nil {
		return err
	}
	script := filepath.Join(s.dir, "hog")
	if err := os.WriteFile(script, []byte("#!/bin/sh\n\"$1\" "+hogChildName+"\nexit\n"), 0o700); err != nil {
		return err
	}
	t := &table{{"contender", "peak of the tree", "finished", "time"}}
	for i, tool := range append([]tool{fixedXargs(jobs)}, s.verbs("--memory-limit", fmt.Sprint(limit))...) {
		var out strings.Builder
		cmd, began := repeated(jobs, self, script).under(tool), time.Now()
		cmd.Stdout = &out
		peak, err := watchPeak(cmd, treeMemory)
		if err != nil {
			return fmt.Errorf("%s: %w", tool.name, err)
		}
		done := strings.Count(out.String(), "done")
		t.add(tool.name, mebibytes(peak), fmt.Sprint(done), nanoseconds(float64(time.Since(began))))
		if i > 0 {
			s.verdict("300 MB jobs", tool.name+": peak ÷ limit", peak/limit, "≤ 1, and all finish", peak <= limit && done == jobs)
		}
	}
	t.print(fmt.Sprintf("%d jobs of 300 MB; flyball has a limit of %s", jobs, mebibytes(limit)))
	return nil
}

// lines packs its input into long commands, as ten million processes would take hours.
func (s *shellStudy) lines() error {
	t := &table{{"contender", "peak RSS, 1M lines", "peak RSS, 10M lines"}}
	for _, tool := range []tool{{"flyball run -X", []string{s.flyball, "run", "-X"}}, {"flyball xargs", []string{s.flyball, "xargs"}}} {
		var peaks [2]float64
		for i, n := range []int{1e6, 10e6} {
			peak, err := watchPeak(repeated(n, "12345678", "true").under(tool), highWater)
			if err != nil {
				return fmt.Errorf("%s: %w", tool.name, err)
			}
			peaks[i] = peak
		}
		t.add(tool.name, mebibytes(peaks[0]), mebibytes(peaks[1]))
		s.atMost("ten million lines", tool.name+": peak RSS ÷ that for one million", peaks[1]/peaks[0], 1.5)
	}
	t.print("Ten million lines")
	return nil
}

// highWater returns a process's peak RSS on Linux, or 0 once it has ended. Its rusage would start from ours.
func highWater(pid int) float64 {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	status, _ := proc.NewStatus()
	return float64(status.VmHWM)
}

// treeMemory returns the RSS of a process and all its descendants on Linux.
func treeMemory(root int) (bytes float64) {
	procs, _ := procfs.AllProcs()
	children := map[int][]procfs.ProcStat{}
	var todo []procfs.ProcStat
	for _, proc := range procs {
		stat, err := proc.Stat()
		switch {
		case err != nil: // it has ended
		case stat.PID == root:
			todo = append(todo, stat)
		default:
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
	}
	for len(todo) > 0 {
		bytes += float64(todo[0].ResidentMemory())
		todo = append(todo[1:], children[todo[0].PID]...)
	}
	return bytes
}

// watchPeak runs cmd, and returns the most that read gave meanwhile, or NaN if that is nothing.
func watchPeak(cmd *exec.Cmd, read func(pid int) float64) (peak float64, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	pid, ended := cmd.Process.Pid, make(chan error)
	go func() { ended <- cmd.Wait() }()
	for tick := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-tick:
			peak = max(peak, read(pid))
		case err := <-ended:
			if peak == 0 {
				peak = math.NaN()
			}
			return peak, err
		}
	}
}
