package service

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/internal/config"
	"github.com/flyball-go/flyball/internal/engine"
	"github.com/flyball-go/flyball/internal/fifo"
	"github.com/flyball-go/flyball/internal/gate"
)

const (
	// idleFor is how long an unused key keeps what it has learnt. With less, a
	// program that calls now and then more often starts from cold.
	idleFor = 5 * time.Minute

	// maxIdle bounds the unused keys, at about 3 KiB each. With fewer, a crawler
	// that returns to a host more often starts it from cold.
	maxIdle = 4096
)

// A Client is a limiter for each key. While idle it has no goroutine or timer: keys that
// have been idle for five minutes are dropped as others are used.
type Client struct {
	config  gate.Config
	retries int

	mu   sync.Mutex
	keys map[string]*peer
	idle fifo.Queue[*peer] // longest unused first
}

// NewClient returns a Client. The options are those of [flyball.NewLimiter], for each
// key's limiter, and [flyball.WithRetries].
func NewClient(opts ...flyball.Option) (*Client, error) {
	s := engine.Settings{Retries: gate.DefaultRetries}
	if err := config.Apply(&s, config.Client, opts); err != nil {
		return nil, err
	}
	s.Gate.Light, s.Gate.Inner = true, true
	return &Client{config: s.Gate, retries: s.Retries, keys: map[string]*peer{}}, nil
}

// use returns key's limiter, which is kept at least until leave.
func (c *Client) use(key string) *peer {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sweep()
	p := c.keys[key]
	if p == nil {
		p = newPeer(c.config, key)
		c.keys[key] = p
	}
	c.idle.Remove(&p.node)
	p.users++
	return p
}

func (c *Client) leave(p *peer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p.users--
	if p.users == 0 {
		p.since = time.Now()
		c.idle.Push(&p.node)
	}
}

func (c *Client) sweep() {
	for n := c.idle.First(); n != nil && (c.idle.Len() > maxIdle || time.Since(n.Value.since) > idleFor); n = c.idle.First() {
		c.idle.Remove(n)
		delete(c.keys, n.Value.key)
	}
}

// Stats returns a snapshot of each key's limiter, in order of name.
func (c *Client) Stats() []flyball.Stats {
	c.mu.Lock()
	c.sweep()
	peers := slices.Collect(maps.Values(c.keys))
	c.mu.Unlock()

	stats := make([]flyball.Stats, 0, len(peers))
	for _, p := range peers {
		stats = append(stats, p.stats()...)
	}
	slices.SortFunc(stats, func(a, b flyball.Stats) int { return cmp.Compare(a.Name, b.Name) })
	return stats
}
