package flyball_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
)

func TestMonitorNamesBottleneck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m flyball.Monitor
		watch := flyball.WithMonitor(&m)
		s := flyball.Stream(count(2000), taking(time.Millisecond), watch, flyball.WithName("read"), fixed(4))
		s = flyball.Stream(s, taking(20*time.Millisecond), watch, flyball.WithName("parse"), fixed(4))
		s = flyball.Stream(s, taking(time.Millisecond), watch, flyball.WithName("store"), fixed(4))
		for _, err := range s.All(patient(t)) {
			must(t, err)
			if parse := m.Stages()[1]; parse.Buffer == 0 {
				t.Fatalf("while it runs: %v", parse)
			}
		}
		for i, want := range []string{"read: blocked", "parse: busy", "store: starved"} {
			got := m.Stages()[i]
			wantMention(t, got, want, "limit 4", "batch 1", "buffer 0/")
			if got.Items != 2000 || got.Rate < 190 || got.Rate > 210 {
				t.Errorf("%s: %d items at %.0f a second, want 2000 at 200", got.Name, got.Items, got.Rate)
			}
		}
	})
}

func TestMonitorCountsLoopsAndGroups(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		var m flyball.Monitor
		for range 3 {
			err := run(patient(t), 20, func(_ context.Context, i int) error {
				if done, total := m.Progress(); done != i || total <= i || total > 20 {
					t.Errorf("at item %d, %d of %d are done", i, done, total)
				}
				if time.Sleep(10 * time.Millisecond); i == 5 {
					return errBoom
				}
				return nil
			}, flyball.WithMonitor(&m), flyball.WithName("copy"), fixed(1), flyball.ContinueOnError())
			wantMention(t, err, "boom")
			time.Sleep(time.Second)
		}
		if all := m.Stages(); len(all) != 1 || all[0].Total.Items != 60 || all[0].String() != "copy: 20 of 20 items, 100 items/s, limit 1" {
			t.Errorf("got %v", all)
		}
	})
}
