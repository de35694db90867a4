package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"time"

	"github.com/flyball-go/flyball/bench/workload"
)

const (
	// briefWait is how long most tasks wait, which takes the pool 1.25 s for 4,000.
	briefWait = 10 * time.Millisecond
	longWait  = 5 * briefWait
)

var guardedPrograms = []guardedProgram{
	{name: "files-256", files: 256, items: 4000, task: opening(1, 0)},
	{name: "files-1024", files: 1024, items: 4000, task: opening(1, 0)},
	{name: "files-errgroup", files: 256, items: 4000, task: opening(1, 0), errgroup: true},
	{name: "seven-files", files: 256, items: 4000, task: opening(7, 0)},
	{name: "five-files-late", files: 256, items: 2000, task: opening(5, briefWait)},
	{name: "files-four-loops", files: 1024, items: 8000, task: opening(3, 0), limiters: 4},
	{name: "http-256", files: 256, items: 4000, task: fetching},
	{name: "http-1024", files: 1024, items: 4000, task: fetching},
	{name: "threads", threads: 200, items: 4000, task: func(int) error { return blockThread(briefWait) }},

	{name: "sorted", goMemLimit: 256 << 20, items: 2060, task: holding(2000, 100e3, 20e6)},
	{name: "sorted-option", memoryLimit: 256 << 20, items: 2060, task: holding(2000, 100e3, 20e6)},
	{name: "empty-then-large", goMemLimit: 400 << 20, items: 5000, task: holding(4800, 0, 8e6)},
	{name: "empty-then-large-option", memoryLimit: 400 << 20, items: 5000, task: holding(4800, 0, 8e6)},
	{name: "large-then-empty", memoryLimit: 256 << 20, items: 2060, task: holding(60, 20e6, 0)},
	{name: "slow-errgroup", goMemLimit: 256 << 20, items: 160, errgroup: true, task: func(int) error {
		workload.Hold(4e6, time.Second)
		return nil
	}},
	{name: "5000-errgroup", goMemLimit: 256 << 20, items: 5000, errgroup: true, task: func(int) error {
		workload.Hold(220e3, 3*longWait)
		return nil
	}},
	{name: "small", items: 20_000, task: func(int) error { time.Sleep(briefWait); return nil }},
}

// opening returns a task that holds some files open, with a wait before and after.
func opening(files int, around time.Duration) func(int) error {
	return func(int) error {
		time.Sleep(around / 2)
		defer time.Sleep(around / 2)
		for range files {
			f, err := os.Open(os.DevNull)
			if err != nil {
				return err
			}
			defer f.Close()
		}
		time.Sleep(briefWait)
		return nil
	}
}

// holding returns a task that holds one size of buffer for the first items, and then another.
func holding(first, size, then int) func(int) error {
	return func(item int) error {
		if item < first {
			workload.Hold(size, longWait)
		} else {
			workload.Hold(then, longWait)
		}
		return nil
	}
}

// slowServer is in the same process, so a request holds two descriptors.
var slowServer = sync.OnceValue(func() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(briefWait) }))
})

func fetching(int) error {
	resp, err := http.Get(slowServer().URL)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return err
}
