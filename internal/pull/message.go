package pull

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/internal/gate"
)

const (
	// A refused message comes back after a delay that doubles from firstBackoff to
	// maxBackoff, and maxRefusals outlast an outage of about five minutes. More
	// outlast longer ones, and keep a message that is always refused from its end.
	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 10 * time.Second
	maxRefusals  = 50

	// A message that has gone down with suspectAfter workers runs beside no other
	// such, so that those which only shared a worker with a killer are cleared. At
	// maxLosses it is set aside. More of either lets a killer take more workers;
	// fewer blames messages for machines that failed by themselves.
	suspectAfter = 3
	maxLosses    = 5

	// patience is how long a request may take before it is given up.
	patience = 5 * time.Second
)

// A message is one delivery, from its arrival to its ack or nak.
type message struct {
	*worker
	Delivery
	key      string
	history  history
	admitted func()
}

func (w *worker) start(ctx context.Context, msg jetstream.Msg, meta *jetstream.MsgMetadata) {
	m := &message{worker: w, key: keyOf(meta), admitted: sync.OnceFunc(w.admitting.Done)}
	m.Delivery = Delivery{Msg: msg, Seq: meta.Sequence.Stream, Again: meta.NumDelivered > 1}
	if _, running := w.held.LoadOrStore(m.key, true); running {
		return // its marks were lost in an outage, and the first delivery's ack will do
	}
	w.admitting.Add(1)
	w.handling.Go(func() {
		defer m.admitted()
		stop := m.keepAlive()
		delay, done := m.process(ctx)
		stop() // a later mark would undo the delay
		w.held.Delete(m.key)
		m.answer(ctx, delay, done)
	})
}

// keepAlive marks m as in progress until it is stopped.
func (m *message) keepAlive() (stop func()) {
	period := max(m.consumer.AckWait/4, time.Millisecond)
	var mu sync.Mutex
	var timer *time.Timer
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(period, func() {
		mu.Lock()
		defer mu.Unlock()
		if timer != nil {
			_ = m.InProgress() // the next may get through
			timer.Reset(period)
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
		timer = nil
	}
}

// answer acks or naks. If that is lost, the message comes again after AckWait.
func (m *message) answer(ctx context.Context, delay time.Duration, done bool) {
	if !done {
		_ = m.NakWithDelay(delay)
	} else if m.Ack() == nil && m.Again {
		m.forget(ctx)
	}
}

// process reports that m is done with, or else when it should come again.
func (m *message) process(ctx context.Context) (delay time.Duration, done bool) {
	if m.Again {
		if err := m.recall(ctx); err != nil {
			m.Report(err)
			return pause, false
		}
	}
	if cause := m.exhausted(errors.New(m.history.Cause)); cause != nil {
		return m.setAside(ctx, cause)
	}
	if m.history.Losses >= suspectAfter {
		if !m.suspect.CompareAndSwap(false, true) {
			return jitter(2 * time.Second), false
		}
		defer m.suspect.Store(false)
	}
	if m.Again {
		m.note(ctx, true)
	}

	err := m.attempt(ctx)
	switch {
	case err == nil:
		return 0, true
	case ctx.Err() != nil: // no fault of the message's
		m.note(ctx, false)
		return 0, false
	case errors.Is(err, ErrGiveBack):
		m.note(ctx, false)
		return pause, false
	case flyball.IsOverloaded(err):
		m.history.Refusals++
		delay = gate.Classify(err).RetryAfter + backoff(m.history.Refusals)
	default:
		m.history.Failures++
		delay = backoff(m.history.Failures)
	}
	m.history.Cause = fmt.Sprintf("%.500v", err)
	if cause := m.exhausted(err); cause != nil {
		return m.setAside(ctx, cause)
	}
	m.note(ctx, false)
	return delay, false
}

func (m *message) attempt(ctx context.Context) (err error) {
	m.Permit, err = m.Limiter.Acquire(ctx)
	if m.admitted(); err != nil {
		return err
	}
	defer func() { m.Permit.Release(err) }()
	m.Last = m.history.Failures+1 == m.Attempts
	return m.Handle(ctx, m.Delivery)
}

// exhausted returns why m is to be tried no more, or nil. Its latest error was err.
func (m *message) exhausted(err error) error {
	switch h := m.history; {
	case h.Losses >= maxLosses:
		return fmt.Errorf("%d workers died or were cut off while they ran it", h.Losses)
	case h.Refusals >= maxRefusals:
		return fmt.Errorf("refused %d times: %w", h.Refusals, err)
	case m.Attempts > 0 && h.Failures >= m.Attempts:
		return fmt.Errorf("failed %d times: %w", h.Failures, err)
	}
	return nil
}

func (m *message) setAside(ctx context.Context, cause error) (delay time.Duration, done bool) {
	if err := m.SetAside(ctx, m.Msg, cause); err != nil {
		m.Report(fmt.Errorf("setting message %d aside: %w", m.Seq, err))
		m.note(ctx, false)
		return jitter(maxBackoff), false
	}
	return 0, true
}

func backoff(n int) time.Duration { return jitter(min(firstBackoff<<min(n-1, 16), maxBackoff)) }

func jitter(d time.Duration) time.Duration { return d/2 + rand.N(d/2) }
