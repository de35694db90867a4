package main

import (
	"context"
	"flag"
	"testing"
)

// TestKind runs a kind inside a test binary: go test . -args -for 1s KIND
func TestKind(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), *length)
	defer cancel()
	background()
	if flag.Arg(0) != "subtests" {
		kinds[flag.Arg(0)](ctx)
		return
	}
	// Each level waits on a channel of package testing for the one below.
	for ctx.Err() == nil {
		t.Run("outer", func(t *testing.T) { t.Run("inner", func(*testing.T) { compute(10_000) }) })
	}
}
