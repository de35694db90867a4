package service

import (
	"fmt"
	"hash/maphash"
)

// A Scope tells calls to one server apart, so that a quota or a refusal that binds only
// some of them does not stop the rest. A Client keeps only hashes of its fields.
type Scope struct {
	Credential string // whose quota the call spends
	Route      string // such as a method and a path
}

// A scope is a set of calls: those of a route and a credential, of a credential, or all.
// A field is 0 if it may be anything.
type scope struct{ credential, route uint32 }

var seed = maphash.MakeSeed()

func (s Scope) hash() scope {
	return scope{uint32(maphash.String(seed, s.Credential)) | 1, uint32(maphash.String(seed, s.Route)) | 1}
}

// widening lists the scopes that hold s, narrowest first.
func (s scope) widening() [3]scope { return [3]scope{s, {credential: s.credential}, {}} }

// join returns the narrowest scope that holds both.
func (s scope) join(other scope) scope {
	switch {
	case s.credential != other.credential:
		return scope{}
	case s.route != other.route:
		return scope{credential: s.credential}
	}
	return s
}

func (s scope) holds(other scope) bool { return s.join(other) == s }

// String gives nothing away, since a path can be as secret as a token.
func (s scope) String() string {
	if s.route == 0 {
		return fmt.Sprintf("credential %08x", s.credential)
	}
	return fmt.Sprintf("route %08x", s.credential^s.route)
}
