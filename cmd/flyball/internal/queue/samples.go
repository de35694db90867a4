package queue

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/fleet"
	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
)

const (
	// censusSubject is where workers answer a roll call. Nothing stores it.
	censusSubject = "fleet.census"

	// Workers store a sample with each census of their own, and the bucket keeps the
	// last 64, so that status knows some minutes of the past as soon as it starts.
	samplesKey = "samples"

	// stale is the gap after which earlier samples are of another run.
	stale = time.Minute
)

// A sample is the state of a queue at one time.
type sample struct {
	At         time.Time `json:"at"`
	Submitted  int64     `json:"submitted"`
	Ended      int64     `json:"ended"`
	Failed     int64     `json:"failed"`
	Dropped    int64     `json:"dropped,omitempty"` // results, as by a retry
	EverFailed int64     `json:"-"`
	fleet.Census
}

func sampleOf(ctx context.Context, q *store.Queue, c fleet.Census) (sample, error) {
	n, err := q.Counts(ctx)
	c.Running = int(min(int64(c.Running), n.Submitted-n.Ended)) // the census is a moment older
	return sample{
		At: n.At, Submitted: n.Submitted, Ended: n.Ended, Failed: n.Failed,
		Dropped: n.EverEnded - n.Ended, EverFailed: n.EverFailed, Census: c,
	}, err
}

// storeSample adds to the history. If it fails, there is a gap.
func storeSample(ctx context.Context, q *store.Queue, c fleet.Census) {
	s, err := sampleOf(ctx, q, c)
	if err != nil {
		return
	}
	if text, err := json.Marshal(s); err == nil {
		_, _ = q.Bucket.Put(ctx, samplesKey, text)
	}
}

// history returns the stored samples that lead up to now with no long gap, if it can.
func history(ctx context.Context, q *store.Queue, now time.Time) (samples []sample) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	entries, _ := q.Bucket.History(ctx, samplesKey)
	for _, e := range slices.Backward(entries) {
		var s sample
		if err := json.Unmarshal(e.Value(), &s); err != nil || now.Sub(s.At) > stale {
			break
		}
		if s.At.Before(now) {
			samples, now = append(samples, s), s.At
		}
	}
	slices.Reverse(samples)
	return samples
}
