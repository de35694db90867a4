package proc

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// An adapting pool plans for filesPerJob descriptors a job (its output, its
	// input and its exit), and spareFiles besides. Fewer meets the limit more
	// often; more runs fewer jobs when it is low.
	filesPerJob = 4
	spareFiles  = 16

	// hopeless is how long jobs may fail to start alone before the pool gives up.
	// Longer outlasts another program's burst, and is later to report a bad limit.
	hopeless = 2 * time.Second
)

// Scarce reports whether err means that file descriptors, processes or memory
// ran out. Release the slot with err, and try the job again. There is no need to
// count such tries: fewer jobs run after each, and Acquire fails once even one is too many.
func Scarce(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && slices.Contains(shortages, errno)
}

// A shortage is what the pool has learnt from running out of something that it
// did not foresee. The pool's lock guards it, but most may be read without.
type shortage struct {
	most  atomic.Int64 // jobs at once; 0 until something runs out
	calm  int64        // jobs since most last moved
	since time.Time    // from when no job has started even alone
	err   error
}

// met notes a job that could not start beside others, and returns how long to hold off.
func (s *shortage) met(err error, others int) time.Duration {
	s.most.Store(int64(max(others, 1)))
	s.calm = 0
	if others > 0 {
		return 0
	}
	if s.since.IsZero() {
		s.since = time.Now()
	}
	lasted := time.Since(s.since)
	if lasted >= hopeless {
		// Not wrapped, or callers would find it Scarce and try again.
		s.err = fmt.Errorf("cannot start a job even with no other running (see ulimit -n and -u): %s", err.Error())
	}
	return time.Millisecond + lasted/4
}

// passed notes a job that met no shortage. Now and then it allows a few more,
// which costs only a failed start if the shortage is still there.
func (s *shortage) passed() {
	s.since = time.Time{}
	if most := s.most.Load(); most > 0 {
		s.calm++
		if s.calm >= 2*most {
			s.most.Store(most + 1 + most/8)
			s.calm = 0
		}
	}
}
