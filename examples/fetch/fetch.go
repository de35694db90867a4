package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/flyball-go/flyball"
)

// minHosts is how many hosts are fetched from at once, at the least. That many must
// be sick before another waits for them; each holds a few connections.
const minHosts = 256

type fetcher struct {
	client *http.Client
	dir    string

	mu             sync.Mutex
	stdout, stderr io.Writer
	ended, failed  int
}

// fetchAll gives each host a loop of its own. In one loop over all the URLs, those
// that wait for a sick host would come to fill its maximum.
func (f *fetcher) fetchAll(ctx context.Context, hosts [][]target) error {
	err := flyball.ForEach(ctx, hosts, func(ctx context.Context, targets []target) error {
		return flyball.ForEach(ctx, targets, func(ctx context.Context, t target) error {
			status, size, err := f.fetch(ctx, t)
			return f.report(t, status, size, err)
		})
	}, flyball.WithMin(minHosts))
	if ctx.Err() != nil {
		return errors.New("interrupted: the URLs that are not listed were not fetched")
	}
	return err
}

func (f *fetcher) fetch(ctx context.Context, t target) (status string, size int64, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, t.url, nil)
	if err != nil {
		return "failed", 0, err
	}
	resp, err := f.client.Do(req)
	if err != nil {
		return "failed", 0, err
	}
	defer resp.Body.Close()
	status = strconv.Itoa(resp.StatusCode)
	if resp.StatusCode >= http.StatusBadRequest {
		_, _ = io.CopyN(io.Discard, resp.Body, 64<<10) // only to keep the connection
		return status, 0, fmt.Errorf("%s: %s %s", t.shown(), status, http.StatusText(resp.StatusCode))
	}
	size, err = f.save(t, resp.Body)
	if err != nil {
		return "failed", size, fmt.Errorf("%s: %w", t.shown(), err)
	}
	return status, size, nil
}

// save leaves no file for a body that broke off.
func (f *fetcher) save(t target, body io.Reader) (int64, error) {
	if f.dir == "" {
		return io.Copy(io.Discard, body)
	}
	path := filepath.Join(f.dir, strconv.Itoa(t.line))
	part, err := os.Create(path + ".part")
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(part, body)
	if err := errors.Join(err, part.Close()); err != nil {
		return size, errors.Join(err, os.Remove(part.Name()))
	}
	return size, os.Rename(part.Name(), path)
}

// report returns an error only if the output fails, which ends the run.
func (f *fetcher) report(t target, status string, size int64, failure error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ended++
	if failure != nil {
		f.failed++
		fmt.Fprintf(f.stderr, "fetch: line %d: %v\n", t.line, failure)
	}
	_, err := fmt.Fprintf(f.stdout, "%d\t%s\t%d\t%s\n", t.line, status, size, t.shown())
	return err
}
