package flyball_test

import (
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
