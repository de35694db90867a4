// Package flygrpc puts flyball's limiters on both ends of gRPC, as interceptors.
//
// A [Client] makes as many calls to each target at once as pay, and backs off when
// it refuses. A [Server] admits as many as it can handle, and sheds the rest. The
// zero value of each is fully tuned.
//
// A stream may live for days, so only its opening is limited: it holds a slot until
// its first reply, or for a quarter of a second if that is sooner.
package flygrpc

import "time"

// maxOpening is the longest that a stream holds a slot. Longer limits more of the work
// before a first reply, and opens silent streams more slowly.
const maxOpening = 250 * time.Millisecond

// pushbackTrailer is the trailer in which a server says when to retry, by gRFC A6.
const pushbackTrailer = "grpc-retry-pushback-ms"
