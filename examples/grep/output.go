package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

var errOutput = errors.New("can't print")

// An output lets tasks share a writer without mixing up their lines.
type output struct {
	mu      sync.Mutex
	w       io.Writer
	written bool
}

func (o *output) Write(lines []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.written = true
	n, err := o.w.Write(lines)
	if err != nil {
		return n, fmt.Errorf("%w: %w", errOutput, err)
	}
	return n, nil
}

// is reports whether the output goes to f. Searching that file would find its
// own matches until the disk was full.
func (o *output) is(f *os.File) bool {
	dest, ok := o.w.(*os.File)
	if !ok {
		return false
	}
	destInfo, err := dest.Stat()
	if err != nil || !destInfo.Mode().IsRegular() {
		return false
	}
	info, err := f.Stat()
	return err == nil && os.SameFile(info, destInfo)
}
