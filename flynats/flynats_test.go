package flynats_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/flynats"
	"github.com/flyball-go/flyball/law"
)

type rig struct {
	flynats.Worker
	t           *testing.T
	js          jetstream.JetStream
	work, aside jetstream.Stream
}

func newRig(t *testing.T, messages int, c jetstream.ConsumerConfig) *rig {
	return newRigOn(t, &server.Options{}, messages, c)
}

func newRigOn(t *testing.T, o *server.Options, messages int, c jetstream.ConsumerConfig) *rig {
	t.Parallel()
	ctx := t.Context()
	js := must(jetstream.New(dial(t, startServer(t, o).ClientURL())))
	r := &rig{t: t, js: js}
	r.work = must(js.CreateStream(ctx, jetstream.StreamConfig{Name: "work", Retention: jetstream.WorkQueuePolicy}))
	r.aside = must(js.CreateStream(ctx, jetstream.StreamConfig{Name: "aside"}))
	c.Durable = "c"
	r.Consumer = must(r.work.CreateConsumer(ctx, c))
	r.History = must(js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "h"}))
	r.SetAside = flynats.Republish(js, "aside")
	for i := range messages {
		must(js.Publish(ctx, "work", fmt.Append(nil, i), jetstream.WithExpectStream("work")))
	}
	return r
}

// start runs the worker until stop, which returns its error.
func (r *rig) start() (stop func() error) {
	ctx, cancel := context.WithCancel(r.t.Context())
	ended, w := make(chan error), r.Worker
	go func() { ended <- w.Run(ctx) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	r.t.Cleanup(func() { _ = stop() })
	return stop
}

func (r *rig) count(s jetstream.Stream) uint64 { return must(s.Info(r.t.Context())).State.Msgs }

func (r *rig) awaitEmpty() {
	eventually(r.t, "all is acked", func() bool { return r.count(r.work) == 0 })
}

func fixed(n int) *flyball.Limiter {
	return flyball.NewLimiter(flyball.WithMin(n), flyball.WithMax(n))
}

func TestItHoldsOnlyWhatItRunsForAsLongAsThatTakes(t *testing.T) {
	r := newRig(t, 20, jetstream.ConsumerConfig{AckWait: 2 * time.Second})
	var calls atomic.Int32
	release := make(chan struct{})
	r.Limiter = fixed(3)
	r.Handle = func(context.Context, jetstream.Msg) error {
		calls.Add(1)
		<-release
		return nil
	}
	r.start()
	eventually(t, "three run", func() bool { return calls.Load() == 3 })
	if info := must(r.Consumer.Info(t.Context())); info.Delivered.Consumer != 3 || r.count(r.work) != 20 {
		t.Errorf("%+v", info)
	}
	r.Limiter = fixed(20) // a second worker would be given any that timed out
	r.start()
	time.Sleep(3 * time.Second)
	close(release)
	r.awaitEmpty()
	if calls.Load() != 20 {
		t.Errorf("%d calls", calls.Load())
	}
}

type spy struct{ bound atomic.Bool }

func (s *spy) Decide(o law.Observation) (law.Decision, bool) {
	if o.Bound && o.Tasks > 0 {
		s.bound.Store(true)
	}
	return law.Decision{Limit: 8}, o.Limit == 0
}

func TestTheLawSeesDemandAndNoWaitForAFetch(t *testing.T) {
	r := newRig(t, 100, jetstream.ConsumerConfig{})
	var s spy
	r.Limiter = flyball.NewLimiter(flyball.WithLaw(func() law.Law { return &s }))
	r.Handle = func(context.Context, jetstream.Msg) error {
		time.Sleep(5 * time.Millisecond)
		return nil
	}
	r.start()
	r.awaitEmpty()
	eventually(t, "a fetch waits with no slot", func() bool {
		return must(r.Consumer.Info(t.Context())).NumWaiting == 1 && r.Limiter.Stats().InFlight == 0
	})
	if stats := r.Limiter.Stats(); !s.bound.Load() || stats.Succeeded != 100 {
		t.Errorf("bound: %v; %+v", s.bound.Load(), stats)
	}
}

func TestFailuresUseUpAttemptsAndRefusalsDoNot(t *testing.T) {
	r := newRig(t, 2, jetstream.ConsumerConfig{})
	var calls [2]atomic.Int32
	r.Attempts = 2
	r.Handle = func(_ context.Context, msg jetstream.Msg) error {
		i := msg.Data()[0] - '0'
		switch n := calls[i].Add(1); {
		case i == 0:
			return errors.New("no\r\nEvil: header")
		case n <= 4:
			return flyball.Overloaded(errors.New("busy"))
		}
		return nil
	}
	r.start()
	r.awaitEmpty()
	aside := must(r.aside.GetMsg(t.Context(), 1))
	if calls[0].Load() != 2 || calls[1].Load() != 5 || r.count(r.aside) != 1 || string(aside.Data) != "0" ||
		aside.Header.Get("Flyball-Cause") != "failed 2 times: no Evil: header" {
		t.Errorf("%d and %d calls, and %+v was set aside", calls[0].Load(), calls[1].Load(), aside)
	}
}

func TestAHandlerKnowsItsAttemptAndMayGiveItBack(t *testing.T) {
	r := newRig(t, 1, jetstream.ConsumerConfig{})
	var last []bool
	r.Attempts, r.Limiter = 2, fixed(1)
	r.Handle = func(ctx context.Context, _ jetstream.Msg) error {
		a, _ := flynats.AttemptFrom(ctx)
		last = append(last, a.Last)
		switch len(last) {
		case 1:
			return flynats.ErrGiveBack
		case 2:
			return errors.New("no")
		}
		a.Permit.Discard()
		return nil
	}
	stop := r.start()
	r.awaitEmpty()
	_ = stop()
	if s := r.Limiter.Stats(); fmt.Sprint(last) != "[false false true]" || s.Failed != 1 || s.Succeeded != 0 {
		t.Errorf("last: %v; %+v", last, s)
	}
	if _, ok := flynats.AttemptFrom(t.Context()); ok {
		t.Error("any context has an attempt")
	}
}

func TestAMessageThatCannotBeSetAsideIsKept(t *testing.T) {
	r := newRig(t, 1, jetstream.ConsumerConfig{})
	var log logged
	r.Attempts, r.SetAside, r.Logger = 1, flynats.Republish(r.js, "nowhere"), log.logger()
	r.Handle = func(context.Context, jetstream.Msg) error { return errors.New("no") }
	stop := r.start()
	log.await(t, "setting message 1 aside")
	_ = stop()
	if r.count(r.work) != 1 {
		t.Error("it was acked")
	}
}

func TestStoppingGivesMessagesBackWithTheirAttempts(t *testing.T) {
	r := newRig(t, 1, jetstream.ConsumerConfig{AckWait: time.Hour})
	began := make(chan struct{})
	r.Attempts = 1
	r.Handle = func(ctx context.Context, _ jetstream.Msg) error {
		began <- struct{}{}
		<-ctx.Done()
		return errors.New("cut short")
	}
	for range 7 {
		stop := r.start()
		<-began
		if err := stop(); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
	if r.count(r.aside) != 0 {
		t.Error("it was set aside")
	}
}

// Message 0 cuts its worker off. The others take long enough to go down with it.
func TestAKillerIsSetAsideAndItsNeighboursAreNot(t *testing.T) {
	r := newRig(t, 3, jetstream.ConsumerConfig{AckWait: 500 * time.Millisecond})
	for r.count(r.work) > 0 {
		nc := dial(t, r.js.Conn().ConnectedUrl())
		js := must(jetstream.New(nc))
		w := r.Worker
		w.Consumer, w.History = must(js.Consumer(t.Context(), "work", "c")), must(js.KeyValue(t.Context(), "h"))
		w.Limiter, w.Logger = fixed(4), slog.New(slog.DiscardHandler)
		w.Handle = func(_ context.Context, msg jetstream.Msg) error {
			time.Sleep(50 * time.Millisecond)
			if string(msg.Data()) == "0" {
				nc.Close()
			}
			time.Sleep(100 * time.Millisecond)
			return nil
		}
		ctx, cancel := context.WithCancel(t.Context())
		var wg sync.WaitGroup
		wg.Go(func() { _ = w.Run(ctx) })
		eventually(t, "it dies or is done", func() bool { return nc.IsClosed() || r.count(r.work) == 0 })
		cancel()
		wg.Wait()
	}
	aside := must(r.aside.GetMsg(t.Context(), 1))
	if r.count(r.aside) != 1 || string(aside.Data) != "0" || !strings.Contains(aside.Header.Get("Flyball-Cause"), "5 workers died") {
		t.Errorf("%d were set aside, the first %+v", r.count(r.aside), aside)
	}
}

func TestItSaysWhenMaxAckPendingBinds(t *testing.T) {
	r := newRig(t, 5, jetstream.ConsumerConfig{MaxAckPending: 2, MaxRequestExpires: 200 * time.Millisecond, MaxRequestBatch: 3})
	var log logged
	r.Limiter, r.Logger = fixed(8), log.logger()
	r.Handle = func(ctx context.Context, _ jetstream.Msg) error {
		<-ctx.Done()
		return ctx.Err()
	}
	r.start()
	log.await(t, "MaxAckPending of 2")
}

func TestWhatEndsARun(t *testing.T) {
	r := newRig(t, 1, jetstream.ConsumerConfig{MaxDeliver: 3})
	want := func(text string) {
		t.Helper()
		if err := r.Run(t.Context()); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
	want("needs its Consumer, History, Handle")
	r.Handle = func(ctx context.Context, _ jetstream.Msg) error { return r.work.DeleteConsumer(ctx, "c") }
	want("MaxDeliver")
	r.Consumer = must(r.work.UpdateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "c"}))
	want("consumer c")
}

// A server drops a client for which 64 MiB are waiting.
func TestAFetchIsBoundedInBytes(t *testing.T) {
	const size = 2 << 20
	r := newRigOn(t, &server.Options{MaxPayload: size}, 0, jetstream.ConsumerConfig{})
	for range 3 {
		must(r.js.Publish(t.Context(), "work", make([]byte, size)))
	}
	r.Limiter = fixed(200)
	r.Handle = func(context.Context, jetstream.Msg) error { return nil }
	fetches := must(r.js.Conn().SubscribeSync("$JS.API.CONSUMER.MSG.NEXT.work.c"))
	r.start()
	for asked := 0; asked < 3; {
		var fetch struct{ Batch int }
		if err := json.Unmarshal(must(fetches.NextMsg(time.Minute)).Data, &fetch); err != nil || fetch.Batch*size >= 64<<20 {
			t.Fatalf("it asked for %d messages: %v", fetch.Batch, err)
		}
		asked += fetch.Batch
	}
	r.awaitEmpty()
}

func TestAMessageAtThePayloadLimitIsSetAside(t *testing.T) {
	r := newRig(t, 0, jetstream.ConsumerConfig{})
	size := int(r.js.Conn().MaxPayload()) - 50
	must(r.js.Publish(t.Context(), "work", make([]byte, size)))
	r.Attempts = 1
	r.Handle = func(context.Context, jetstream.Msg) error { return errors.New("no") }
	r.start()
	r.awaitEmpty()
	if got := len(must(r.aside.GetMsg(t.Context(), 1)).Data); got != size {
		t.Errorf("%d bytes were set aside", got)
	}
}

func TestRetriedMessagesLeaveNothingInTheBucket(t *testing.T) {
	r := newRig(t, 20, jetstream.ConsumerConfig{})
	r.Handle = func(_ context.Context, msg jetstream.Msg) error {
		if must(msg.Metadata()).NumDelivered == 1 {
			return errors.New("not yet")
		}
		return nil
	}
	stop := r.start()
	r.awaitEmpty()
	_ = stop()
	if n := must(r.History.Status(t.Context())).Values(); n != 0 {
		t.Errorf("%d entries", n)
	}
}

type logged struct {
	mu   sync.Mutex
	text []byte
}

func (l *logged) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	return len(p), nil
}

func (l *logged) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l *logged) await(t *testing.T, text string) {
	eventually(t, "it logs "+text, func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return strings.Contains(string(l.text), text)
	})
}
