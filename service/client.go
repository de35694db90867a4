package service

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/internal/config"
	"github.com/flyball-go/flyball/internal/engine"
	"github.com/flyball-go/flyball/internal/fifo"
	"github.com/flyball-go/flyball/internal/gate"
)

const (
	// idleFor is how long an unused key keeps what it has learnt. It must exceed
	// maxPause, or a server's request to be left alone could be forgotten.
	idleFor = 5 * time.Minute

	// maxIdle bounds the unused keys, at about 2 KiB each. With fewer, a crawler
	// that returns to a host more often starts it from cold.
	maxIdle = 4096
)

// A Client is a limiter for each key. It has no goroutine or timer: keys that have
// been idle for five minutes are dropped as others are used.
type Client struct {
	config  gate.Config
	retries int

	mu   sync.Mutex
	keys map[string]*entry
	idle fifo.Queue[*entry] // longest unused first
}

type entry struct {
	gate  *gate.Gate
	key   string
	users int // calls that wait for a slot or hold one
	since time.Time
	node  fifo.Node[*entry]
}

// NewClient returns a Client. The options are those of [flyball.NewLimiter], for each
// key's limiter, and [flyball.WithRetries].
func NewClient(opts ...flyball.Option) (*Client, error) {
	s := engine.Settings{Retries: gate.DefaultRetries}
	if err := config.Apply(&s, config.Client, opts); err != nil {
		return nil, err
	}
	s.Gate.Light, s.Gate.Inner = true, true
	return &Client{config: s.Gate, retries: s.Retries, keys: map[string]*entry{}}, nil
}

// newGate adds key to the name that the user gave.
func newGate(c gate.Config, key string) *gate.Gate {
	c.Name = strings.TrimSpace(c.Name + " " + key)
	return gate.New(c)
}

// use returns key's limiter, which is kept at least until leave.
func (c *Client) use(key string) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sweep()
	e := c.keys[key]
	if e == nil {
		e = &entry{gate: newGate(c.config, key), key: key}
		e.node.Value, c.keys[key] = e, e
	}
	c.idle.Remove(&e.node)
	e.users++
	return e
}

func (c *Client) leave(e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.users--
	if e.users == 0 {
		e.since = time.Now()
		c.idle.Push(&e.node)
	}
}

func (c *Client) sweep() {
	for p := c.idle.First(); p != nil && (c.idle.Len() > maxIdle || time.Since(p.Value.since) > idleFor); p = c.idle.First() {
		c.idle.Remove(p)
		delete(c.keys, p.Value.key)
	}
}

// Stats returns a snapshot of each key's limiter, in order of name.
func (c *Client) Stats() []flyball.Stats {
	c.mu.Lock()
	c.sweep()
	gates := make([]*gate.Gate, 0, len(c.keys))
	for _, e := range c.keys {
		gates = append(gates, e.gate)
	}
	c.mu.Unlock()

	stats := make([]flyball.Stats, len(gates))
	for i, g := range gates {
		stats[i] = flyball.Stats(g.Stats())
	}
	slices.SortFunc(stats, func(a, b flyball.Stats) int { return cmp.Compare(a.Name, b.Name) })
	return stats
}
