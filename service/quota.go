package service

import (
	"errors"
	"strings"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/quota"
)

// A Quota is what an answer says of one of the server's quotas.
type Quota struct {
	Name      string  // answers that give the same names speak of the same quotas
	Limit     float64 // in any unit, such as calls or tokens; 0 if it is not given
	Remaining float64

	// Reset is the time until more comes back. If the quota is Gradual, it is the
	// time until all has, or 0 if that is not given.
	Reset   time.Duration
	Period  time.Duration // in which the whole Limit comes back; 0 if it is not given
	Gradual bool          // it comes back bit by bit, as a token bucket does
}

// OverQuota is [flyball.OverloadedFor] for a call that was refused by a quota. A wait of up
// to an hour is obeyed, and with none the retries are spread over about two minutes.
func OverQuota(err error, wait time.Duration) error {
	return &gate.Mark{Err: &quotaError{error: err}, Overloaded: true, RetryAfter: max(wait, 0)}
}

// Spent is [OverQuota] for a quota that waiting does not bring back, such as credit. The
// call is not retried, and others like it fail unsent but for one every ten seconds.
func Spent(err error) error {
	return &gate.Mark{Err: &quotaError{error: err, isSpent: true}, Overloaded: true}
}

// ErrQuota is in the error of a call that was not sent because of the server's quota: its
// deadline would pass first, or waiting has not helped.
var ErrQuota = errors.New("the server's quota is used up")

type quotaError struct {
	error
	isSpent bool
}

func (e *quotaError) Unwrap() error { return e.error }

// A route that is new is taken to draw on the account that most others do, once usualRoutes
// do. With fewer, one route's quota would stop them all.
const usualRoutes = 2

// An account is some quotas, and the line of calls that wait for them.
type account struct {
	*quota.Account
	routes int           // that have been seen to draw on it
	line   int           // calls that have the turn or wait for it
	turn   chan struct{} // full while a call has the turn
	news   chan struct{} // tells that call of an answer
}

// A ledger says which account a call draws on.
type ledger struct {
	accounts map[accountName]*account
	byScope  map[scope]*account // nil for a route that has none; a credential's is for new routes
}

type accountName struct {
	credential uint32
	quotas     string
}

func (l *ledger) find(s scope) *account {
	if a, ok := l.byScope[s]; ok {
		return a
	}
	return l.byScope[scope{credential: s.credential}]
}

// file notes that a call in s was told of some quotas, or of none, and returns their account.
func (l *ledger) file(s scope, readings []quota.Reading) *account {
	if len(readings) == 0 {
		if l.find(s) != nil {
			l.assign(s, nil)
		}
		return nil
	}
	var names strings.Builder
	for _, r := range readings {
		names.WriteString(r.Name + "\x00")
	}
	name := accountName{s.credential, names.String()}
	a := l.accounts[name]
	if a == nil {
		if l.accounts == nil || len(l.accounts) >= maxScopes {
			l.accounts = map[accountName]*account{}
		}
		a = &account{Account: quota.NewAccount(readings), turn: make(chan struct{}, 1), news: make(chan struct{}, 1)}
		l.accounts[name] = a
	}
	if l.byScope[s] != a {
		a.routes++
		credential := scope{credential: s.credential}
		usual := l.byScope[credential]
		l.assign(s, a)
		if a.routes >= usualRoutes && (usual == nil || a.routes > usual.routes) {
			usual = a
		}
		l.byScope[credential] = usual
	}
	return a
}

func (l *ledger) assign(s scope, a *account) {
	if l.byScope == nil || len(l.byScope) >= maxScopes {
		credential := scope{credential: s.credential}
		l.byScope = map[scope]*account{credential: l.byScope[credential]}
	}
	l.byScope[s] = a
}

// Announce passes on what a call's answer said of the server's quotas, so that later calls
// wait for them rather than be refused. Call it before Release. A success with no quotas
// shows that the call's route has none.
func (a *Attempt) Announce(quotas ...Quota) {
	var readings []quota.Reading
	for _, q := range quotas {
		if q.Remaining >= 0 && q.Reset >= 0 && q.Reset <= maxQuotaWait && (q.Gradual || q.Reset > 0) {
			readings = append(readings, quota.Reading(q))
		}
	}
	p := a.peer
	p.mu.Lock()
	defer p.mu.Unlock()
	if a.ended {
		return
	}
	told := p.ledger.file(a.call.scope, readings)
	if told == nil {
		return
	}
	if told != a.account {
		a.closeAccount()
		p.adopt(told, a)
	}
	a.isQuotaLow = told.Read(readings, a.mark, time.Now())
	told.tell()
}

// adopt counts a call that was not expected to draw on an account. While the account is new to
// its routes, so are the other calls in flight.
func (p *peer) adopt(acct *account, a *Attempt) {
	for n := p.watch.holders.First(); n != nil && acct.routes <= usualRoutes; n = n.Next() {
		if other := n.Value; other.account == nil && other.call.scope.credential == a.call.scope.credential {
			other.account, other.mark = acct, acct.Begin(other.began)
		}
	}
	if a.account == nil {
		a.account, a.mark = acct, acct.Begin(a.began)
	}
}

func (a *Attempt) closeAccount() {
	if a.account != nil {
		a.account.End()
		a.account.tell()
		a.account = nil
	}
}

func (a *account) tell() {
	select {
	case a.news <- struct{}{}:
	default:
	}
}
