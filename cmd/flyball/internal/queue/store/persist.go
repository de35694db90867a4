package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// A request is given up after request, and made again after pause, until the
	// server has been out for outage. A longer outage outlasts a slower restart, and
	// is later to say that the server is gone.
	request = 5 * time.Second
	pause   = 250 * time.Millisecond
	outage  = time.Minute
	forever = time.Duration(math.MaxInt64)
)

// The server's error codes that the client has no name for.
const (
	codeNoPeers          = 10005
	codeNotAvailable     = 10008
	codeNotClustered     = 10074
	codeMaxBytesRequired = 10113
	codeOffline          = 10118
	codeIDInFlight       = 10158
	codeWriteInFlight    = 10164
	codeBatchBroken      = 10176
	codeBatchTooLarge    = 10199
	codeBatchDuplicate   = 10201
)

var errLeaderless = errors.New("the queue's servers have no leader")

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	e, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, e.ErrorCode)
}

// transient reports whether err may come of a restart or an election.
func transient(err error) bool {
	if e, ok := errors.AsType[*jetstream.APIError](err); ok {
		return e.Code == http.StatusTooManyRequests ||
			hasCode(err, codeNotAvailable, codeOffline, codeIDInFlight, codeWriteInFlight, codeBatchBroken)
	}
	_, broken := errors.AsType[net.Error](err) // a context's deadline is one too
	return broken || slices.ContainsFunc([]error{
		errLeaderless, errScanBroken, nats.ErrTimeout, nats.ErrNoResponders, jetstream.ErrNoStreamResponse,
		nats.ErrReconnectBufExceeded, nats.ErrConnectionReconnecting, nats.ErrDisconnected,
	}, func(e error) bool { return errors.Is(err, e) })
}

// persist repeats f, which must be safe to repeat, through an outage of up to limit.
func (q *Queue) persist(ctx context.Context, limit time.Duration, f func(context.Context) error) error {
	began := time.Now()
	for wait := pause / 16; ; wait = min(2*wait, pause) {
		// A slow link may need longer for a large message.
		attempt, cancel := context.WithTimeout(ctx, request+min(time.Since(began)/4, outage))
		err := f(attempt)
		cancel()
		switch {
		case err == nil || !transient(err):
			return err
		case time.Since(began) > limit && !q.Conn.IsConnected():
			return fmt.Errorf("the server has been out of reach for %v", limit)
		case time.Since(began) > limit:
			return fmt.Errorf("the server has given no answer for %v: %w", limit, err)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
