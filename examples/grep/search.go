package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/flyball-go/flyball"
)

// A search is a crawl: each directory is a task that adds one for each entry.
type search struct {
	group    *flyball.Group
	patterns [][]byte
	out      *output
	log      *log.Logger

	files  atomic.Int64
	failed atomic.Bool
}

func (s *search) run(ctx context.Context, root string) error {
	info, err := os.Stat(root) // the one symlink that is followed
	if err != nil {
		return err
	}
	s.group.Go(ctx, func(ctx context.Context) error {
		if info.IsDir() {
			return s.triage(s.dir(ctx, root))
		}
		return s.triage(s.file(root, "")) // grep doesn't name a lone file
	})
	return s.group.Wait()
}

func (s *search) dir(ctx context.Context, dir string) error {
	entries, err := os.ReadDir(dir)
	// Not filepath.Join, which would turn grep's "./a" into "a".
	dir = strings.TrimRight(dir, "/") + "/"
	for _, entry := range entries {
		path := dir + entry.Name()
		switch {
		case entry.IsDir():
			s.group.Go(ctx, func(ctx context.Context) error { return s.triage(s.dir(ctx, path)) })
		case entry.Type().IsRegular():
			s.group.Go(ctx, func(context.Context) error { return s.triage(s.file(path, path+":")) })
		}
	}
	return err
}

func (s *search) file(path, prefix string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if s.out.is(f) {
		return fmt.Errorf("%s: input file is also the output", path)
	}
	s.files.Add(1)
	return copyMatches(s.out, f, s.patterns, prefix)
}

// triage decides what a task's error means for the search.
func (s *search) triage(err error) error {
	switch {
	case err == nil, errors.Is(err, errOutput):
		return err // an error that is returned stops the group
	case errors.Is(err, syscall.EMFILE):
		return flyball.Overloaded(err) // too many open files: back off and try again
	default:
		s.report(err)
		return nil
	}
}

func (s *search) report(err error) {
	s.failed.Store(true)
	s.log.Print(err)
}
