// Package cli joins the verbs into the flyball command.
package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball/internal/exit"
	"github.com/flyball-go/flyball/internal/run"
	"github.com/flyball-go/flyball/internal/xargs"
)

// Main runs the command with the process's arguments, and returns its exit code.
func Main() int {
	root := &cobra.Command{
		Use:           "flyball",
		Short:         "Run jobs in parallel, with no number to guess",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(run.Command(), xargs.Command())
	verb, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	e, ok := errors.AsType[*exit.Error](err)
	if !ok {
		e = &exit.Error{Code: 1, Err: err}
	}
	if e.Err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", verb.CommandPath(), err)
	}
	return e.Code
}
