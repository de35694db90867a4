package flynats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const historyVersion = 1

// sweepEvery is how long markers may gather. A sweep reads the whole bucket.
const sweepEvery = time.Minute

// A history is what has become of a message's earlier deliveries. The server only
// counts them, and can't tell a refusal or a shutdown from a failure or a crash.
// A message that succeeds at once never has one.
type history struct {
	Version  int    `json:"v"`
	Failures int    `json:"failures,omitempty"`
	Refusals int    `json:"refusals,omitempty"`
	Losses   int    `json:"losses,omitempty"`  // attempts whose end was never heard of
	Running  bool   `json:"running,omitempty"` // an attempt has begun
	Cause    string `json:"cause,omitempty"`   // the latest error
}

// keyOf holds the time too, as a stream that is made anew repeats its sequence.
func keyOf(meta *jetstream.MsgMetadata) string {
	return fmt.Sprintf("attempts.%d.%d", meta.Sequence.Stream, meta.Timestamp.UnixNano())
}

// recall reads the history of a message that has come again.
func (m *message) recall(ctx context.Context) error {
	ctx, cancel := briefly(ctx)
	defer cancel()
	entry, err := m.History.Get(ctx, m.key)
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound):
		m.history, err = history{Losses: 1}, nil
	case err == nil:
		m.history, err = parseHistory(entry.Value())
	}
	if err != nil {
		return fmt.Errorf("reading the history of message %d: %w", m.seq, err)
	}
	return nil
}

func parseHistory(text []byte) (h history, err error) {
	if err := json.Unmarshal(text, &h); err != nil {
		return h, err
	}
	if h.Version > historyVersion {
		return h, fmt.Errorf("it is in format %d, and this flyball knows only %d", h.Version, historyVersion)
	}
	if h.Running {
		h.Losses++
	}
	return h, nil
}

// note stores m's history. If it can't, the attempt is miscounted and no worse.
func (m *message) note(ctx context.Context, running bool) {
	ctx, cancel := briefly(ctx)
	defer cancel()
	m.history.Version, m.history.Running = historyVersion, running
	text, err := json.Marshal(m.history)
	if err == nil {
		_, err = m.History.Put(ctx, m.key, text)
	}
	if err != nil {
		m.report(ctx, fmt.Errorf("storing the history of message %d: %w", m.seq, err))
	}
}

func (m *message) forget(ctx context.Context) {
	ctx, cancel := briefly(ctx)
	defer cancel()
	_ = m.History.Purge(ctx, m.key) // it would only take up room
	m.littered.Store(true)
}

// keepTidy sweeps until ctx ends.
func (w *session) keepTidy(ctx context.Context) {
	for ctx.Err() == nil {
		sleep(ctx, sweepEvery)
		w.sweep(ctx)
	}
}

// sweep removes the markers that a purge leaves in the bucket, whoever left them.
func (w *session) sweep(ctx context.Context) {
	if !w.littered.Load() || ctx.Err() != nil {
		return
	}
	w.littered.Store(false)
	if err := w.History.PurgeDeletes(ctx, jetstream.DeleteMarkersOlderThan(-1)); err != nil {
		w.littered.Store(true)
	}
}

// briefly returns a context for a request that must be made even on the way out.
func briefly(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
}
