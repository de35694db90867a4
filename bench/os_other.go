//go:build !linux

package main

func prepareChildren() error { return nil }

// capMemory polls, for want of a limit that the system enforces.
func capMemory() error {
	go watchRSS(memoryCap)
	return nil
}
