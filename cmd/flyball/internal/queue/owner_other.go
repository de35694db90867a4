//go:build !linux

package queue

import "github.com/nats-io/nats-server/v2/server"

// ownerOnly admits everyone, as only Linux is asked whose a connection is.
func ownerOnly(func() int) server.Authentication { return nil }
