//go:build !linux

package watch

import "os"

func pipe() (r, w *os.File, err error) { return os.Pipe() }
