// Progress prints the SHA-256 of each file that it is given, and meanwhile draws a
// progress bar on standard error.
//
//	go run ./examples/progress FILE...
//
// After an error or an interrupt it still prints the sums that it had finished.
package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"strings"
	"sync"
	"time"

	"github.com/flyball-go/flyball"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: progress FILE...")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // a second interrupt ends the program at once
	if err := run(ctx, os.Args[1:], os.Stdout, os.Stderr); err != nil {
		log.Fatal("progress: ", err)
	}
}

func run(ctx context.Context, paths []string, stdout, stderr io.Writer) error {
	var monitor flyball.Monitor
	var finished []bool
	stop := showBar(stderr, &monitor)
	sums, err := flyball.Map(ctx, paths, hash, flyball.WithMonitor(&monitor), flyball.WithFinished(&finished))
	stop()

	for i, path := range paths {
		if finished[i] {
			fmt.Fprintf(stdout, "%x  %s\n", sums[i], path)
		}
	}
	return err
}

func hash(_ context.Context, path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return h.Sum(nil), err
}

// showBar draws m's progress ten times a second, and once more when it is stopped.
func showBar(w io.Writer, m *flyball.Monitor) (stop func()) {
	draw := func() {
		const width = 40
		done, total := m.Progress()
		fmt.Fprintf(w, "\r[%-*s] %d of %d", width, strings.Repeat("=", width*done/max(total, 1)), done, total)
	}
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			select {
			case <-time.After(100 * time.Millisecond):
				draw()
			case <-stopped:
				draw()
				fmt.Fprintln(w)
				return
			}
		}
	})
	return func() {
		close(stopped)
		drawing.Wait()
	}
}
