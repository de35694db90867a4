// Package site lets the calls that are made at one place in the code learn from each other.
//
// Each call keeps a limiter of its own, so none can block another. Two calls at one place may
// have quite different work, so the site tells a call only where to start (hint.go). When many
// alike calls run at once, they search together (crowd.go).
package site

import (
	"bytes"
	"reflect"
	"runtime"
	"sync"

	"github.com/flyball-go/flyball/internal/fifo"
)

// maxSites bounds the memory of all this, at about 200 bytes each. The one that was used
// longest ago makes room.
const maxSites = 4096

// An ID names a place in the code. The zero value is no place.
type ID uintptr

// Of returns the place where a callback is written.
func Of[F any](callback F) ID { return ID(reflect.ValueOf(callback).Pointer()) }

// Caller returns the place from which the function that calls it was called.
func Caller() ID {
	var pc [1]uintptr
	runtime.Callers(3, pc[:])
	return ID(pc[0])
}

type key struct {
	id     ID
	name   string
	bubble string
}

// A site is what the calls at one place share.
type site struct {
	key key
	use fifo.Node[*site]

	mu       sync.Mutex
	calls    int // that have tasks running or waiting
	hint     hint
	ceiling  ceiling
	arrivals int
	members  members
	crowd    *crowd // nil unless the members are many
}

var sites = struct {
	sync.Mutex
	byKey map[key]*site
	byUse fifo.Queue[*site]
}{byKey: make(map[key]*site)}

func find(k key) *site {
	sites.Lock()
	defer sites.Unlock()
	s := sites.byKey[k]
	if s == nil {
		s = &site{key: k}
		s.use.Value, sites.byKey[k] = s, s
	}
	sites.byUse.Remove(&s.use)
	sites.byUse.Push(&s.use)
	if oldest := sites.byUse.First(); sites.byUse.Len() > maxSites {
		sites.byUse.Remove(oldest)
		delete(sites.byKey, oldest.Value.key)
	}
	return s
}

// bubble names the caller's testing/synctest bubble, so that one test learns nothing from
// another. The runtime shows that only in the heading of a stack trace.
func bubble() string {
	var trace [128]byte
	_, rest, _ := bytes.Cut(trace[:runtime.Stack(trace[:], false)], []byte("synctest bubble "))
	digits := len(rest) - len(bytes.TrimLeft(rest, "0123456789"))
	return "bubble " + string(rest[:digits])
}
