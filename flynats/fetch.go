package flynats

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/flyball-go/flyball"
)

const (
	// poll is how long a fetch waits for messages. Longer spares the server when
	// many workers are idle, and is later to replace a request that a crash lost.
	poll = 4 * time.Second

	// pause is the wait after a request has failed. Shorter hammers a sick server.
	pause = 250 * time.Millisecond

	// A fetch asks for as many messages as would fit in maxBytes, since a server drops
	// a client for which 64 MiB are waiting. Each is taken to be as large as the largest
	// so far, and at least the default payload limit. The server can't be left to count
	// the bytes: in a cluster its notice that a fetch is full overtakes the messages.
	maxBytes       = 48 << 20
	defaultPayload = 1 << 20
)

// A session is the state of one call of [Worker.Run].
type session struct {
	Worker
	consumer jetstream.ConsumerConfig

	handling  sync.WaitGroup
	admitting sync.WaitGroup // messages that have no slot yet
	held      sync.Map       // by key, the messages in hand
	suspect   atomic.Bool    // one of them may be a killer
	littered  atomic.Bool    // the bucket has markers to sweep
	largest   int            // bytes of a message; 0 before the first
	warned    bool           // of MaxAckPending

	lanes       *lanes
	redelivered int // messages that have come again
}

// run fetches until ctx ends, or the consumer or the connection is gone for good.
// It returns when every handler has.
func (w *session) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		w.handling.Wait()
		last, stop := briefly(ctx)
		defer stop()
		w.sweep(last)
	}()
	w.handling.Go(func() { w.keepTidy(ctx) })
	for more, reclaimed := false, w.Key == nil; ctx.Err() == nil; {
		var err error
		if reclaimed {
			more, err = w.fetch(ctx, w.room(ctx, more))
		} else if err = w.reclaim(ctx); err == nil {
			reclaimed = true
			w.lanes.start()
		}
		if err == nil || ctx.Err() != nil {
			continue
		}
		if w.gone(ctx, err) {
			return err
		}
		w.report(ctx, fmt.Errorf("fetching: %w", err))
		sleep(ctx, pause)
	}
	return nil
}

// report logs trouble that the session outlasts.
func (w *session) report(ctx context.Context, err error) {
	w.Logger.WarnContext(ctx, "flynats", "error", err)
}

// check refuses settings under which a message could be dropped unfinished.
func check(c jetstream.ConsumerConfig) error {
	switch {
	case c.AckPolicy != jetstream.AckExplicitPolicy:
		return errors.New("AckPolicy must be explicit, as messages end out of order")
	case c.MaxDeliver > 0:
		return errors.New("MaxDeliver must not be set, as refusals would use it up and the message would be dropped")
	}
	return nil
}

// room waits for free slots and counts them. It keeps none, since the wait for a
// fetch is no task's time. If more messages are known to be waiting it takes slots
// until it is turned away, which is how the law learns that the limit binds.
func (w *session) room(ctx context.Context, more bool) int {
	w.admitting.Wait()
	w.lanes.awaitRoom(ctx, w.Limiter.Stats().Limit)
	if s := w.Limiter.Stats(); s.Pace > 0 && s.InFlight < s.Limit {
		// Taking a slot would use up a start, so the messages do the waiting.
		return min(s.Limit-s.InFlight, 1+int(s.Pace/10))
	}
	first, err := w.Limiter.Acquire(ctx)
	if err != nil {
		return 0
	}
	free := []flyball.Permit{first}
	for more {
		p, ok := w.Limiter.TryAcquire()
		if !ok {
			break
		}
		free = append(free, p)
	}
	for _, p := range free {
		p.Discard()
	}
	s := w.Limiter.Stats()
	return max(s.Limit-s.InFlight, 1)
}

// fetch starts up to n messages as they come, and reports whether more are waiting.
func (w *session) fetch(ctx context.Context, n int) (more bool, err error) {
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	request, cancel := context.WithTimeout(ctx, within(poll, w.consumer.MaxRequestExpires))
	defer cancel()
	batch, err := w.Consumer.Fetch(within(min(n, w.fits()), w.consumer.MaxRequestBatch), jetstream.FetchContext(request))
	if err != nil {
		return false, err
	}
	got := false
	for msg := range batch.Messages() {
		meta, err := msg.Metadata()
		if err != nil {
			continue // the batch ends with this error
		}
		got, more = true, meta.NumPending > 0
		w.largest = max(w.largest, len(msg.Data()), defaultPayload)
		w.start(ctx, msg, meta)
	}
	if !got && batch.Error() == nil {
		w.checkStarved(ctx)
	}
	return more, batch.Error()
}

// fits returns how many messages it is safe to ask for.
func (w *session) fits() int {
	if w.largest == 0 {
		return 1
	}
	return max(maxBytes/w.largest, 1)
}

// within is v, or the consumer's limit if it has a lower one.
func within[T int | time.Duration](v, limit T) T {
	if limit > 0 {
		return min(v, limit)
	}
	return v
}

// checkStarved says once if it is MaxAckPending that leaves slots free.
func (w *session) checkStarved(ctx context.Context) {
	most := w.consumer.MaxAckPending
	if most <= 0 || w.warned {
		return
	}
	if info, err := w.Consumer.Info(ctx); err == nil && info.NumAckPending >= most && info.NumPending > 0 {
		w.warned = true
		w.report(ctx, fmt.Errorf("slots are free, but the workers together hold the consumer's MaxAckPending of %d: raise it, or set it to -1", most))
	}
}

// gone reports whether fetching again is hopeless after err.
func (w *session) gone(ctx context.Context, err error) bool {
	if errors.Is(err, nats.ErrNoResponders) { // during an election too
		ctx, cancel := context.WithTimeout(ctx, poll)
		defer cancel()
		_, err = w.Consumer.Info(ctx)
	}
	return errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, jetstream.ErrConsumerDeleted) ||
		errors.Is(err, jetstream.ErrConsumerNotFound) || errors.Is(err, jetstream.ErrStreamNotFound) ||
		errors.Is(err, jetstream.ErrBadRequest)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
