// Grep searches a directory tree for a fixed string, at whatever concurrency
// flyball finds best for this disk and these cores.
//
//	go run ./examples/grep PATTERN DIR
//
// It prints the lines that "grep -rIFn" prints in the C locale, though not in
// the same order, and then a summary on standard error. It exits with 0 if it
// printed a line, 1 if it found none, and 2 if anything could not be read.
//
// A file with a NUL byte is binary and is skipped. As in grep, if the first NUL
// is far into a file, lines well before it have already been printed.
package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/flyball-go/flyball"
)

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	if len(args) != 2 {
		fmt.Fprintln(stderr, "usage: grep PATTERN DIR")
		return 2
	}
	start := time.Now()
	limiter := flyball.NewLimiter() // only so that we can ask what it chose
	s := &search{
		group:    flyball.NewGroup(ctx, flyball.WithLimiter(limiter)),
		patterns: bytes.Split([]byte(args[0]), newline), // one a line, as in grep
		out:      &output{w: stdout},
		log:      log.New(stderr, "grep: ", 0),
	}
	if err := s.run(ctx, args[1]); err != nil {
		s.report(err)
	}
	fmt.Fprintf(stderr, "%d files in %v at a concurrency of %d\n",
		s.files.Load(), time.Since(start).Round(time.Millisecond), limiter.Stats().Limit)

	switch {
	case s.failed.Load():
		return 2
	case s.out.written:
		return 0
	default:
		return 1
	}
}
