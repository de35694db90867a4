package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// warnEvery is the least time between warnings, as trouble comes to every job at once.
const warnEvery = 10 * time.Second

// A voice writes a verb's remarks to standard error.
type voice struct {
	verb   string
	mu     sync.Mutex
	warned time.Time
}

func (v *voice) say(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%s: %s\n", v.verb, fmt.Sprintf(format, args...))
}

func (v *voice) warn(err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if time.Since(v.warned) <= warnEvery {
		return
	}
	v.warned = time.Now()
	if errors.Is(err, nats.ErrReconnectBufExceeded) {
		err = errors.New("the server is out of reach; still trying")
	}
	v.say("%v", err)
}

// warnings is a [slog.Handler] that warns of the errors that are logged.
type warnings struct{ *voice }

func (w warnings) Enabled(context.Context, slog.Level) bool { return true }
func (w warnings) WithAttrs([]slog.Attr) slog.Handler       { return w }
func (w warnings) WithGroup(string) slog.Handler            { return w }

func (w warnings) Handle(_ context.Context, r slog.Record) error {
	for attr := range r.Attrs {
		if err, ok := attr.Value.Any().(error); ok {
			w.warn(err)
		}
	}
	return nil
}
