// Package flynats works through a NATS JetStream consumer under a
// [flyball.Limiter], so that there is no number of handlers to choose.
//
// A [Worker] fetches only as many messages as it has free slots, since the ack
// timer runs while a message lies in a client's buffer. It marks them as in
// progress for as long as they take, so AckWait need only be as long as a dead
// worker's messages should wait for another.
//
// Delivery is at least once. A message is acked only after its handler has
// returned, so store the result in the handler, and make it safe to repeat.
//
// # The consumer
//
// It must be a pull consumer with explicit acks and no MaxDeliver. Its
// MaxAckPending, 1,000 by default, is shared by all workers and counts messages
// that wait to be tried again. Set it to -1 and leave the limit to the Limiter.
//
// # Order
//
// With a Key, a message that fails keeps its turn until it succeeds or is set aside.
// Other keys go on meanwhile, until 1,024 messages or 64 MiB are waiting. A worker
// that starts first takes back what the one before it left unfinished, which after
// a crash takes AckWait.
//
// The order holds within one worker, so give each worker a consumer of its own, with
// subjects of its own. A delivery that is lost with a connection comes again after
// AckWait, and so may follow later ones.
package flynats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/flyball-go/flyball"
)

const defaultAttempts = 3

// codeMessageTooLarge is the error of a stream's MaxMsgSize, which the client has no name for.
const codeMessageTooLarge = 10054

// A Worker handles a consumer's messages. Any number may share a consumer, in one
// process or many. The first four fields are required.
type Worker struct {
	Consumer jetstream.Consumer

	// History keeps count of what became of a message's deliveries, for all the
	// workers of this consumer and no other. A message that succeeds at once
	// never touches it, and what the others leave is removed within a minute.
	History jetstream.KeyValue

	// Handle does a message's work, and must not ack it. On an error the message
	// comes again after a backoff. One marked [flyball.Overloaded] also lowers
	// the limit, and is not counted in Attempts. A panic is not recovered.
	// See also [ErrGiveBack] and [AttemptFrom].
	Handle func(context.Context, jetstream.Msg) error

	// SetAside stores a message that is to be tried no more: it has used up its
	// Attempts, been refused 50 times, or gone down with five workers. The message
	// is acked only if SetAside succeeds. See [Republish].
	SetAside func(ctx context.Context, msg jetstream.Msg, cause error) error

	// Key, if it is set, makes messages that have the same key run one at a time, in the
	// order of the stream. Give jetstream.Msg.Subject, [ByHeader] or a function of your own.
	// A message whose key is empty waits for no other. See the package's doc for the limits.
	Key func(jetstream.Msg) string

	Attempts int              // how often a message may fail; 0 means 3
	Limiter  *flyball.Limiter // nil means one of its own
	Logger   *slog.Logger     // hears of trouble that Run outlasts; nil means [slog.Default]
}

// Run handles messages until ctx ends, and returns its error once every handler
// has returned. Unfinished messages go straight back to the server, and keep
// their attempts. Run outlasts an outage, but not the consumer's deletion or the
// closing of its connection.
func (w Worker) Run(ctx context.Context) error {
	switch {
	case w.Consumer == nil || w.History == nil || w.Handle == nil || w.SetAside == nil:
		return errors.New("flynats: a Worker needs its Consumer, History, Handle and SetAside")
	case w.Attempts < 0:
		return errors.New("flynats: Attempts must not be negative")
	case w.Limiter == nil:
		w.Limiter = flyball.NewLimiter()
	}
	w.Attempts, w.Logger = cmp.Or(w.Attempts, defaultAttempts), cmp.Or(w.Logger, slog.Default())
	info := w.Consumer.CachedInfo()
	if info == nil {
		return errors.New("flynats: ordered consumers take no acks")
	}
	err := check(info.Config)
	if err == nil {
		err = (&session{Worker: w, consumer: info.Config, lanes: newLanes()}).run(ctx)
	}
	if err != nil {
		return fmt.Errorf("flynats: consumer %s: %w", info.Name, err)
	}
	return ctx.Err()
}

// ErrGiveBack is for Handle to return when the worker is at fault, and not the message.
// The message comes again shortly with all its attempts, and the Limiter learns nothing.
var ErrGiveBack = errors.New("flynats: message given back")

// An Attempt is one call of a Worker's Handle.
type Attempt struct {
	// Permit is the slot that the call runs in. The Worker releases it with Handle's
	// error, unless Handle has released it: to discard it for a message that needed
	// no work, say, or to keep the time that a result takes to store from the Limiter.
	Permit flyball.Permit

	// Last is whether a failure now sets the message aside.
	Last bool
}

type attemptKey struct{}

// AttemptFrom returns the attempt that Handle was given ctx for, or false for any other context.
func AttemptFrom(ctx context.Context) (Attempt, bool) {
	a, ok := ctx.Value(attemptKey{}).(Attempt)
	return a, ok
}

// Republish returns a SetAside that copies the message to subject, which some
// other stream must store. The copy has the headers of the original, less those
// that direct the server, and Flyball-Subject and Flyball-Cause besides.
// A message so near a size limit that it has no room for those two goes without.
func Republish(js jetstream.Publisher, subject string) func(context.Context, jetstream.Msg, error) error {
	return func(ctx context.Context, msg jetstream.Msg, cause error) error {
		meta, err := msg.Metadata()
		if err != nil {
			return err
		}
		aside := &nats.Msg{Subject: subject, Data: msg.Data(), Header: nats.Header{}}
		for name, values := range msg.Headers() {
			if !strings.HasPrefix(name, "Nats-") {
				aside.Header[name] = values
			}
		}
		labelled := &nats.Msg{Subject: subject, Data: aside.Data, Header: maps.Clone(aside.Header)}
		labelled.Header.Set("Flyball-Subject", msg.Subject())
		labelled.Header.Set("Flyball-Cause", fmt.Sprintf("%.500s", strings.Join(strings.Fields(cause.Error()), " ")))
		id := fmt.Sprintf("%s.%s.%d.%d", meta.Stream, meta.Consumer, meta.Sequence.Stream, meta.Timestamp.UnixNano())
		_, err = js.PublishMsg(ctx, labelled, jetstream.WithMsgID(id))
		if tooLarge(err) {
			_, err = js.PublishMsg(ctx, aside)
		}
		return err
	}
}

func tooLarge(err error) bool {
	return errors.Is(err, nats.ErrMaxPayload) || errors.Is(err, &jetstream.APIError{ErrorCode: codeMessageTooLarge})
}
