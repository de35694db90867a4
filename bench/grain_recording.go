package main

import (
	"context"
	"crypto/sha256"
	"os"
	"path/filepath"
	"time"

	"github.com/flyball-go/flyball"
)

// recording times work with and without a recording. The cost is far below the
// machine's noise, so it takes many short turns.
func (g *grainStudy) recording() error {
	dir, err := os.MkdirTemp("", "flyball-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	buffer := make([]byte, 64<<10)
	for _, work := range []struct {
		title string
		items int
		task  func()
	}{
		{"Recording, hashes of 64 KiB", 8000, func() { sha256.Sum256(buffer) }},
		{"Recording, waits of 1 ms, up to 256", 40_000, func() { time.Sleep(time.Millisecond) }},
	} {
		loop := func(opts ...flyball.Option) func() error {
			return func() error {
				return flyball.ForEach(context.Background(), make([]struct{}, work.items), func(context.Context, struct{}) error {
					work.task()
					return nil
				}, append(opts, flyball.WithMax(256))...)
			}
		}
		times, err := g.show(heat{title: work.title, entrants: []entrant{
			{"no recording", loop()},
			{"flyball, recording", loop(flyball.WithRecording(filepath.Join(dir, "run.jsonl")))},
		}}, 7*g.quickReps())
		if err != nil {
			return err
		}
		g.atMost(work.title, "time ÷ with none", times[1].ns/times[0].ns, 1.01)
	}
	return nil
}
