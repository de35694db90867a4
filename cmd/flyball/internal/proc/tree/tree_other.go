//go:build !linux && !darwin

package tree

import (
	"errors"
	"time"
)

func list() ([]int, bool)       { return nil, false }
func read(int) (process, error) { return process{}, errors.ErrUnsupported }
func threadRuns(int) bool       { return false }

func measure(int) (time.Duration, int64, int64) { return 0, 0, 0 }

// Peak turns the ru_maxrss of a child into bytes.
func Peak(maxrss int64) int64 { return maxrss << 10 }
