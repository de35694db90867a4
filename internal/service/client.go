package service

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/line"
)

const (
	// idleFor is how long an unused key keeps what it has learnt. It must exceed
	// MaxPause, or a server's request to be left alone could be forgotten.
	idleFor = 5 * time.Minute

	// maxIdle bounds the unused keys, at about 2 KiB each. With fewer, a crawler
	// that returns to a host more often starts it from cold.
	maxIdle = 4096
)

// A Client is a limiter for each key. It has no goroutine or timer: idle keys
// are dropped as others are used.
type Client struct {
	opts    []flyball.Option
	retries int

	mu   sync.Mutex
	keys map[string]*entry
	idle line.Line[*entry] // longest unused first
}

type entry struct {
	limiter
	key   string
	users int // calls that wait for a slot or hold one
	since time.Time
	place line.Place[*entry]
}

// NewClient checks the options, which each key's limiter is to have.
func NewClient(opts []flyball.Option) (*Client, error) {
	_, retries, err := gate.FromOptions(true, opts)
	if err != nil {
		return nil, err
	}
	return &Client{opts: slices.Clone(opts), retries: retries, keys: map[string]*entry{}}, nil
}

// use returns key's limiter, which is kept at least until leave.
func (c *Client) use(key string) (*entry, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sweep()
	e := c.keys[key]
	if e == nil {
		config, _, err := gate.FromOptions(true, c.opts) // afresh, for a law of its own
		if err != nil {
			return nil, err
		}
		config.Light, config.Inner = true, true
		e = &entry{limiter: newLimiter(config, key), key: key}
		e.place.Value, c.keys[key] = e, e
	}
	c.idle.Leave(&e.place)
	e.users++
	return e, nil
}

func (c *Client) leave(e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.users--; e.users == 0 {
		e.since = time.Now()
		c.idle.Join(&e.place)
	}
}

func (c *Client) sweep() {
	for p := c.idle.First(); p != nil && (c.idle.Len() > maxIdle || time.Since(p.Value.since) > idleFor); p = c.idle.First() {
		c.idle.Leave(p)
		delete(c.keys, p.Value.key)
	}
}

// Stats returns a snapshot of each key's limiter, in order of name.
func (c *Client) Stats() []flyball.Stats {
	c.mu.Lock()
	c.sweep()
	limiters := make([]limiter, 0, len(c.keys))
	for _, e := range c.keys {
		limiters = append(limiters, e.limiter)
	}
	c.mu.Unlock()

	stats := make([]flyball.Stats, len(limiters))
	for i, l := range limiters {
		stats[i] = l.stats()
	}
	slices.SortFunc(stats, func(a, b flyball.Stats) int { return cmp.Compare(a.Name, b.Name) })
	return stats
}
