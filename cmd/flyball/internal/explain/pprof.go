package explain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence"
	"github.com/flyball-go/flyball/cmd/flyball/internal/explain/watch"
)

const (
	// traceSeconds is how long a running program is traced for. Longer evens out its
	// phases, and slows it for longer.
	traceSeconds = "3"
	maxSeconds   = 3600

	// patience is how much longer than that its answer may take.
	patience = 30 * time.Second
)

func isAddress(arg string) bool {
	return strings.HasPrefix(arg, "http://") || strings.HasPrefix(arg, "https://")
}

// shown returns an argument without the password that an address may have.
func shown(arg string) string {
	if !isAddress(arg) {
		return arg
	}
	u, err := url.Parse(arg)
	if err != nil {
		return "the address"
	}
	u.User, u.RawQuery = nil, ""
	return u.String()
}

// traceURL returns where a program serves its trace, given its address or that of any of
// its pprof pages, and how long the trace takes.
func traceURL(address string) (*url.URL, time.Duration, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return nil, 0, errors.New("it is not an address such as http://localhost:6060")
	}
	switch page := path.Clean("/" + u.Path); {
	case path.Base(page) == "trace":
	case path.Base(page) == "pprof":
		u.Path = path.Join(page, "trace")
	case path.Base(path.Dir(page)) == "pprof":
		u.Path = path.Join(path.Dir(page), "trace")
	default:
		u.Path = path.Join(page, "debug/pprof/trace")
	}
	query := u.Query()
	if !query.Has("seconds") {
		query.Set("seconds", traceSeconds)
	}
	u.RawQuery = query.Encode()
	seconds, _ := strconv.ParseFloat(query.Get("seconds"), 64)
	if !(seconds > 0 && seconds <= maxSeconds) {
		return nil, 0, fmt.Errorf("seconds must be a number above 0 and up to %d", maxSeconds)
	}
	return u, time.Duration(seconds * float64(time.Second)), nil
}

// readAddress takes a trace from a program that serves net/http/pprof.
func readAddress(e *evidence.Evidence, address string) error {
	u, length, err := traceURL(address)
	if err != nil {
		return err
	}
	// All of it is fetched first, since the program hoards what a slow reader leaves.
	trace, err := fetch(u, length+patience)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the address, which may hold a secret
	}
	switch {
	case evidence.IsTrace(trace): // if the program ended meanwhile, its start may do
		unread := e.ReadTrace("The trace", bytes.NewReader(trace), len(trace) == watch.MaxTrace)
		if unread != nil && (err != nil || len(trace) == watch.MaxTrace) {
			return errors.New("the trace broke off early, or is too large: ask for a shorter one, as with ?seconds=0.5")
		}
		return unread
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("no trace came within %v", length+patience)
	case err != nil:
		return err
	}
	return fmt.Errorf("%s answers with something other than an execution trace. Does the program serve net/http/pprof there?", u.Path)
}

func fetch(u *url.URL, limit time.Duration) ([]byte, error) {
	reply, err := (&http.Client{Timeout: limit}).Get(u.String())
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	switch {
	case reply.StatusCode == http.StatusOK:
		return io.ReadAll(io.LimitReader(reply.Body, watch.MaxTrace))
	case reply.Header.Get("X-Go-Pprof") != "": // as when a trace is being taken already
		cause, _ := io.ReadAll(io.LimitReader(reply.Body, 200))
		return nil, fmt.Errorf("the program says %q", bytes.TrimSpace(cause))
	case reply.StatusCode == http.StatusNotFound:
		return nil, fmt.Errorf("%s is not found. Does the program serve net/http/pprof there?", u.Path)
	}
	return nil, fmt.Errorf("%s answers %d %s", u.Path, reply.StatusCode, http.StatusText(reply.StatusCode))
}
