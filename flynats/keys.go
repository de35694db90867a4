package flynats

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/nats-io/nats.go/jetstream"
)

// A worker stops fetching while it holds maxQueued messages with keys beyond those that it
// may run, or maxQueuedBytes of them. More is slower to be held up by a stuck key.
const (
	maxQueued      = 1024
	maxQueuedBytes = 64 << 20
)

// ByHeader returns a Key that is the value of a header, whose name is case-sensitive.
func ByHeader(name string) func(jetstream.Msg) string {
	return func(msg jetstream.Msg) string { return msg.Headers().Get(name) }
}

// lanes gives the messages of each key their turns, in the order of the stream.
type lanes struct {
	mu              sync.Mutex
	open            bool // turns are being given
	byKey           map[string][]*turn
	messages, bytes int
	freed           chan struct{} // tells the fetcher that a message has left
}

// A turn is a message's place in its lane.
type turn struct {
	key   string
	seq   uint64
	bytes int
	begun bool
	begin chan struct{}
}

func newLanes() *lanes {
	return &lanes{byKey: map[string][]*turn{}, freed: make(chan struct{}, 1)}
}

func (l *lanes) join(key string, seq uint64, bytes int) *turn {
	l.mu.Lock()
	defer l.mu.Unlock()
	t, lane := &turn{key: key, seq: seq, bytes: bytes, begin: make(chan struct{})}, l.byKey[key]
	i, _ := slices.BinarySearchFunc(lane, seq, func(t *turn, seq uint64) int {
		if t.begun {
			return -1
		}
		return cmp.Compare(t.seq, seq)
	})
	l.byKey[key] = slices.Insert(lane, i, t)
	l.messages, l.bytes = l.messages+1, l.bytes+bytes
	l.advance(key)
	return t
}

func (l *lanes) leave(t *turn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.byKey[t.key] = slices.DeleteFunc(l.byKey[t.key], func(other *turn) bool { return other == t })
	l.messages, l.bytes = l.messages-1, l.bytes-t.bytes
	l.advance(t.key)
	select {
	case l.freed <- struct{}{}:
	default:
	}
}

func (l *lanes) advance(key string) {
	switch lane := l.byKey[key]; {
	case len(lane) == 0:
		delete(l.byKey, key)
	case l.open && !lane[0].begun:
		lane[0].begun = true
		close(lane[0].begin)
	}
}

func (l *lanes) start() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open = true
	for key := range l.byKey {
		l.advance(key)
	}
}

// awaitRoom waits until more messages may be fetched, of which limit may be running.
func (l *lanes) awaitRoom(ctx context.Context, limit int) {
	for ctx.Err() == nil {
		l.mu.Lock()
		full := l.messages >= limit+maxQueued || l.messages > limit && l.bytes >= maxQueuedBytes
		l.mu.Unlock()
		if !full {
			return
		}
		select {
		case <-l.freed:
		case <-ctx.Done():
		}
	}
}

// processInTurn is process for a message that has a key. It tries again in place, since
// the server would deliver the key's later messages first.
func (m *message) processInTurn(ctx context.Context) (done bool) {
	select {
	case <-m.turn.begin:
	default:
		m.admitted() // it wants no slot yet
		select {
		case <-m.turn.begin:
		case <-ctx.Done():
		}
	}
	for {
		delay, done := m.process(ctx)
		if m.admitted(); done || ctx.Err() != nil {
			return done
		}
		m.again = true
		sleep(ctx, delay)
	}
}

// reclaim fetches the messages that an earlier worker left unfinished. They come in any
// order, and if it died, only after AckWait.
func (w *session) reclaim(ctx context.Context) error {
	info, err := w.Consumer.Info(ctx)
	if err != nil {
		return err
	}
	for waited := false; w.redelivered < info.NumAckPending && ctx.Err() == nil; {
		before := w.redelivered
		if _, err := w.fetch(ctx, info.NumAckPending-before); err != nil {
			return err
		}
		switch {
		case w.redelivered > before:
		case waited:
			return nil // they have been deleted, or another worker has them
		default:
			sleep(ctx, w.consumer.AckWait+pause)
			waited = true
		}
	}
	return nil
}
