//go:build !unix

package jobserver

import "time"

// Make for Windows uses a semaphore, which this package does not join.
type pipe struct{}

func open(address) (*pipe, bool)          { return nil, false }
func (*pipe) inherited() []int            { return nil }
func (*pipe) readable(time.Duration) bool { return false }
func (*pipe) take() (byte, bool)          { return 0, false }
func (*pipe) put(byte) error              { return nil }
func (*pipe) close() error                { return nil }
