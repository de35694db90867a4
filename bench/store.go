package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"sync"

	"github.com/flyball-go/flyball/bench/workload"
)

// A sweepStore remembers swept limits, in a file if it has a path.
type sweepStore struct {
	path string

	mu    sync.Mutex
	known map[string]limits
}

func openSweeps(path string) (*sweepStore, error) {
	s := &sweepStore{path: path, known: map[string]limits{}}
	if path == "" {
		return s, nil
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &s.known)
	}
	if err != nil {
		return nil, fmt.Errorf("-sweeps %s: %w", path, err)
	}
	return s, nil
}

// sweepKey holds what a sweep depends on, so that a stale one is not reused.
func sweepKey(p workload.Params) string {
	return fmt.Sprintf("%s %v on %d cores", p.Name(), p, runtime.GOMAXPROCS(0))
}

func (s *sweepStore) get(p workload.Params) (limits, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.known[sweepKey(p)]
	return l, l.Best > 0 && l.Knee > 0
}

func (s *sweepStore) put(p workload.Params, l limits) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known[sweepKey(p)] = l
	return saveJSON(s.path, s.known)
}

// saveJSON writes v to path, or does nothing if there is no path.
func saveJSON[T any](path string, v T) error {
	if path == "" {
		return nil
	}
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, '\n'), 0o644)
}
