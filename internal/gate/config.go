package gate

import (
	"cmp"
	"log"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/internal/site"
	"github.com/flyball-go/flyball/law"
)

// Config sets up a Gate. The zero value gives the defaults.
type Config struct {
	Min, Max    int
	NewLaw      func() law.Law
	MemoryLimit int64
	Rate        governor.Rate

	// See governor.Config.
	Host                                  governor.Host
	MaxSlowdown                           float64
	Insistent, Computing, Finite, Serving bool

	// Light says that tasks take too little memory to be guarded unasked. Hundreds
	// of gates that each charged the process's growth to their own would starve.
	Light bool

	// Inner says that tasks may come through another limiter, which sends more only
	// if this one has room. So a limit that is full counts as holding work back.
	Inner bool

	// Site is where the call that owns the gate was made, and Tasks is how many it has, if that is known.
	Site  site.ID
	Tasks int

	Name      string
	Recording string      // a file, in place of FLYBALL_RECORD's
	Observer  func(Event) // called off the lock
}

// New returns an idle gate.
func New(c Config) *Gate {
	now := Now()
	g := &Gate{clock: clock{last: now, fake: Fake(now)}, inner: c.Inner, isTimerLate: c.Computing}
	gc := governor.Config{
		Min:         max(c.Min, 1),
		Max:         cmp.Or(c.Max, max(c.Min, governor.DefaultMax)),
		Sensors:     process{c.MemoryLimit, c.Light, &g.clock},
		Host:        c.Host,
		Rate:        c.Rate,
		Epoch:       unixEpoch,
		Insistent:   c.Insistent,
		Computing:   c.Computing,
		Serving:     c.Serving,
		Finite:      c.Finite,
		MaxSlowdown: c.MaxSlowdown,
		Wary:        c.MemoryLimit > 0,
	}
	n, pinned := Pinned()
	switch {
	case pinned:
		n = max(gc.Min, min(n, cmp.Or(c.Max, n)))
		gc.Law, gc.Min, gc.Max, g.pinned = law.Fixed(n), n, n, true
	case c.NewLaw != nil:
		gc.Law = c.NewLaw()
	case c.Site != 0 && c.Host == nil:
		g.call = site.NewCall(c.Site, c.Name, c.Tasks, g.fake, process{light: true, clock: &clock{fake: g.fake}})
		gc.Law = g.call
	default:
		gc.Law = law.Knee()
	}
	g.listeners = listen(c, gc.Max)
	gc.Listen = g.listeners.hear
	g.gov = governor.New(now, gc)
	return g
}

var reported sync.Map // bad values of FLYBALL_LIMIT

// Pinned returns the limit that FLYBALL_LIMIT sets, if it sets one.
func Pinned() (int, bool) {
	value := os.Getenv("FLYBALL_LIMIT")
	if value == "" {
		return 0, false
	}
	if n, err := strconv.Atoi(strings.TrimSpace(value)); err == nil && n > 0 {
		return n, true
	}
	_, seen := reported.LoadOrStore(value, true)
	if !seen {
		log.Printf("flyball: ignoring FLYBALL_LIMIT=%q: it is not a positive whole number", value)
	}
	return 0, false
}
