// Package cli is the root of the flyball command. It imports no verb, so that
// the tests of one verb need not link the others.
package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
)

// Main runs a command made of verbs with the process's arguments, and returns
// its exit code: that of an [exit.Error], or 1 for any other error.
func Main(verbs ...*cobra.Command) int {
	root := &cobra.Command{
		Use:   "flyball",
		Short: "Run jobs in parallel, with no number to guess",
		Long: `flyball runs jobs in parallel, and finds how many to run at once as it goes: more
while that is faster, and fewer when the machine or a server is struggling. It
also shares jobs among machines, and shows what holds a Go program back.`,
		Example: `  # As GNU parallel, with no -j:
  flyball run gzip ::: *.log
  flyball run -k curl -sS {} :::: urls.txt

  # As xargs, with no -P:
  find . -name '*.png' -print0 | flyball xargs -0 -n1 optipng

  # What holds a Go program back, and how many workers it should have:
  flyball explain -- ./program
  flyball sweep -- ./program -workers {n}

  # Completions, here for bash (which needs the bash-completion package):
  source <(flyball completion bash)`,
		Version:       Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("flyball {{.Version}}\n")
	root.SetFlagErrorFunc(Usage)
	root.AddCommand(verbs...)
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
	if e.Signal != 0 {
		raise(e.Signal)
	}
	return e.Code
}

// raise returns only if the process can't die of s.
func raise(s os.Signal) {
	signal.Reset(s)
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		return
	}
	if err := self.Signal(s); err == nil {
		time.Sleep(time.Second) // another thread may be the one to receive it
	}
}

// Usage adds to err, a mistake in the arguments of verb, where to find help.
func Usage(verb *cobra.Command, err error) error {
	return fmt.Errorf("%w\nSee '%s --help'", err, verb.CommandPath())
}
