package flynats_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/flynats"
)

// A ledger is the numbers of the messages that have been handled, in order.
type ledger struct {
	mu      sync.Mutex
	numbers []int
}

func numberOf(msg jetstream.Msg) int { return must(strconv.Atoi(string(msg.Data()))) }

func (l *ledger) add(_ context.Context, msg jetstream.Msg) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.numbers = append(l.numbers, numberOf(msg))
	return nil
}

func (l *ledger) matching(ok func(int) bool) []int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.numbers), func(i int) bool { return !ok(i) })
}

func (l *ledger) wantInOrder(t *testing.T, keys, each int) {
	t.Helper()
	for key := range keys {
		if got := l.matching(func(i int) bool { return i%keys == key }); len(got) != each || !slices.IsSorted(got) {
			t.Errorf("key %d had %v", key, got)
		}
	}
}

func TestKeysKeepOrderThroughRetriesAndHoldUpNoOthers(t *testing.T) {
	r := newRig(t, 0, jetstream.ConsumerConfig{})
	for i := range 60 {
		must(r.js.PublishMsg(t.Context(), &nats.Msg{Subject: "work", Data: fmt.Append(nil, i), Header: nats.Header{"Account": {strconv.Itoa(i % 3)}}}))
	}
	var l ledger
	var tried sync.Map
	release := make(chan struct{})
	r.Limiter, r.Key = fixed(2), flynats.ByHeader("Account")
	r.Handle = func(ctx context.Context, msg jetstream.Msg) error {
		i := numberOf(msg)
		switch _, again := tried.LoadOrStore(i, true); {
		case i == 0:
			<-release
		case i == 4 && !again:
			return errors.New("boom")
		case i == 8 && !again:
			return flyball.Overloaded(errors.New("busy"))
		}
		return l.add(ctx, msg)
	}
	r.start()
	eventually(t, "the other keys are done", func() bool { return len(l.matching(func(i int) bool { return i%3 > 0 })) == 40 })
	close(release)
	r.awaitEmpty()
	l.wantInOrder(t, 3, 20)
}

func TestKeysKeepOrderAfterAnotherWorker(t *testing.T) {
	r := newRig(t, 30, jetstream.ConsumerConfig{AckWait: 500 * time.Millisecond})
	// That worker gave some messages back, in no order, and died with the first two.
	var taken []jetstream.Msg
	for msg := range must(r.Consumer.Fetch(10)).Messages() {
		taken = append(taken, msg)
	}
	for _, msg := range slices.Backward(taken[2:]) {
		if err := msg.Nak(); err != nil {
			t.Fatal(err)
		}
	}
	var l ledger
	r.Key, r.Handle = jetstream.Msg.Subject, l.add
	r.start()
	r.awaitEmpty()
	l.wantInOrder(t, 1, 30)
}

func TestStuckKeyFillsOnlyTheBufferAndIsGivenBack(t *testing.T) {
	r := newRig(t, 1100, jetstream.ConsumerConfig{MaxAckPending: -1})
	r.Limiter, r.Key = fixed(20), jetstream.Msg.Subject
	r.Handle = func(ctx context.Context, _ jetstream.Msg) error {
		<-ctx.Done()
		return ctx.Err()
	}
	stop := r.start()
	held := func() int { return must(r.Consumer.Info(t.Context())).NumAckPending }
	eventually(t, "the buffer is full", func() bool { return held() >= 1024+20 })
	if _ = stop(); held() > 1024+2*20 {
		t.Errorf("it held %d", held())
	}
	var l ledger
	r.Handle = l.add
	r.start()
	r.awaitEmpty()
	l.wantInOrder(t, 1, 1100)
}
