package run

import (
	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell"
)

// The queue's worker has yet to take these from package shell.
type (
	Policy  = shell.Policy
	Attempt = shell.Attempt
)

// Status is [proc.Exit.Status].
func Status(e proc.Exit) int { return e.Status() }
