package flynats

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/flyball-go/flyball"
)

var (
	// backoff spaces the attempts at a message. A longer one is later to find that
	// an outage is over, and a shorter one uses up maxRefusals sooner.
	backoff = flyball.Backoff{First: 50 * time.Millisecond, Max: 10 * time.Second}

	// A suspect that finds another running comes back after suspectWait, and a message
	// that could not be set aside after asideWait. Shorter loads the server for nothing.
	suspectWait = flyball.Backoff{First: 2 * time.Second, Max: 2 * time.Second}
	asideWait   = flyball.Backoff{First: backoff.Max, Max: backoff.Max}
)

const (
	// maxRefusals outlast an outage of about five minutes. More outlast longer ones,
	// and keep a message that is always refused from its end.
	maxRefusals = 50

	// A message that has gone down with suspectAfter workers runs beside no other
	// such, so that those which only shared a worker with a killer are cleared. At
	// maxLosses it is set aside. More of either lets a killer take more workers;
	// fewer blames messages for machines that failed by themselves.
	suspectAfter = 3
	maxLosses    = 5

	// requestTimeout is how long a request may take before it is given up.
	requestTimeout = 5 * time.Second
)

// A message is one delivery, from its arrival to its ack or nak.
type message struct {
	*session
	jetstream.Msg
	seq      uint64 // in its stream
	again    bool   // it has been delivered before
	key      string
	history  history
	admitted func()
	turn     *turn // nil unless the Worker's Key gives it one
}

func (w *session) start(ctx context.Context, msg jetstream.Msg, meta *jetstream.MsgMetadata) {
	m := &message{
		session: w, Msg: msg, seq: meta.Sequence.Stream, again: meta.NumDelivered > 1,
		key: keyOf(meta), admitted: sync.OnceFunc(w.admitting.Done),
	}
	_, running := w.held.LoadOrStore(m.key, true)
	if running {
		return // its marks were lost in an outage, and the first delivery's ack will do
	}
	if m.again {
		w.redelivered++
	}
	if w.Key != nil {
		if key := w.Key(msg); key != "" {
			m.turn = w.lanes.join(key, m.seq, len(msg.Data()))
		}
	}
	w.admitting.Add(1)
	w.handling.Go(func() {
		defer m.admitted()
		stop := m.keepAlive()
		var delay time.Duration
		var done bool
		if m.turn == nil {
			delay, done = m.process(ctx)
		} else {
			defer w.lanes.leave(m.turn)
			done = m.processInTurn(ctx)
		}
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
		return
	}
	if err := m.Ack(); err == nil && m.again {
		m.forget(ctx)
	}
}

// process reports that m is done with, or else when it should come again.
func (m *message) process(ctx context.Context) (delay time.Duration, done bool) {
	if m.again {
		if err := m.recall(ctx); err != nil {
			m.report(ctx, err)
			return pause, false
		}
	}
	if cause := m.exhausted(errors.New(m.history.Cause)); cause != nil {
		return m.setAside(ctx, cause)
	}
	if m.history.Losses >= suspectAfter {
		alone := m.suspect.CompareAndSwap(false, true)
		if !alone {
			return suspectWait.After(1, nil), false
		}
		defer m.suspect.Store(false)
	}
	if m.again {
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
		delay = backoff.After(m.history.Refusals, err)
	default:
		m.history.Failures++
		delay = backoff.After(m.history.Failures, err)
	}
	m.history.Cause = fmt.Sprintf("%.500v", err)
	if cause := m.exhausted(err); cause != nil {
		return m.setAside(ctx, cause)
	}
	m.note(ctx, false)
	return delay, false
}

func (m *message) attempt(ctx context.Context) (err error) {
	permit, err := m.Limiter.Acquire(ctx)
	m.admitted()
	if err != nil {
		return err
	}
	defer func() {
		if errors.Is(err, ErrGiveBack) {
			permit.Discard()
		} else {
			permit.Release(err)
		}
	}()
	a := Attempt{Permit: permit, Last: m.history.Failures+1 == m.Attempts}
	return m.Handle(context.WithValue(ctx, attemptKey{}, a), m.Msg)
}

// exhausted returns why m is to be tried no more, or nil. Its latest error was err.
func (m *message) exhausted(err error) error {
	switch h := m.history; {
	case h.Losses >= maxLosses:
		return fmt.Errorf("%d workers died or were cut off while they ran it", h.Losses)
	case h.Refusals >= maxRefusals:
		return fmt.Errorf("refused %d times: %w", h.Refusals, err)
	case h.Failures >= m.Attempts:
		return fmt.Errorf("failed %d times: %w", h.Failures, err)
	}
	return nil
}

func (m *message) setAside(ctx context.Context, cause error) (delay time.Duration, done bool) {
	if err := m.SetAside(ctx, m.Msg, cause); err != nil {
		m.report(ctx, fmt.Errorf("setting message %d aside: %w", m.seq, err))
		m.note(ctx, false)
		return asideWait.After(1, nil), false
	}
	return 0, true
}
