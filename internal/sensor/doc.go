// Package sensor reads the CPU, memory, file descriptors and threads that this
// process uses and may use.
//
// It works on Linux, macOS and Windows without cgo, and elsewhere knows little
// more than the Go runtime does. A source that can't be read is skipped.
//
// Everything is safe for concurrent use, and inside a testing/synctest bubble:
// there are no timers or channels, and caches age by the real clock.
package sensor
