// Package queue is flyball queue, which shares jobs among machines through NATS JetStream.
package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/cli"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
)

// Command returns the verb.
func Command() *cobra.Command {
	verb := &cobra.Command{
		Use:   "queue",
		Short: "Share jobs among machines, through NATS JetStream",
		Long: `Share jobs among machines, through NATS JetStream. A queue holds inputs and
results; the command is each worker's own. A job is run at least once, and has
one result. Each worker finds for itself how many jobs to run at once.

Credentials go in the server's URL (USER:PASSWORD@ or TOKEN@), or out of sight of
ps in $NATS_USER and $NATS_PASSWORD, or $NATS_TOKEN.`,
		Example: `  flyball queue serve --dir ~/queues &
  flyball queue submit logs ::: *.log
  flyball queue work logs --drain -- 'wc -l < {}'
  flyball queue results logs --tag`,
		Args: func(verb *cobra.Command, args []string) error {
			if err := cobra.NoArgs(verb, args); err != nil {
				return redacted(err)
			}
			return nil
		},
		RunE: func(verb *cobra.Command, _ []string) error { return verb.Help() },
	}
	verb.SetFlagErrorFunc(usage)
	verb.AddCommand(serveCommand(), submitCommand(), workCommand(), statusCommand(), resultsCommand(), retryCommand(), deleteCommand())
	for _, v := range verb.Commands() {
		run := v.RunE
		v.DisableFlagsInUseLine, v.Flags().SortFlags = true, false
		v.RunE = func(v *cobra.Command, args []string) error { return exit.OrTrouble(run(v, args)) }
	}
	return verb
}

func usage(verb *cobra.Command, err error) error {
	return &exit.Error{Code: exit.Trouble, Err: cli.Usage(verb, redacted(err))}
}

// named checks that the arguments begin with a queue's name, and end there unless more may follow.
func named(more bool) cobra.PositionalArgs {
	return func(verb *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 || verb.ArgsLenAtDash() == 0:
			return usage(verb, errors.New("give the name of a queue"))
		case store.CheckName(args[0]) != nil:
			return usage(verb, store.CheckName(args[0]))
		case len(args) > 1 && !more:
			return usage(verb, errors.New("give the name of one queue, and nothing more"))
		}
		return nil
	}
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func deleteCommand() *cobra.Command {
	var c client
	var force bool
	verb := &cobra.Command{
		Use:   "delete NAME [flags]",
		Short: "Delete a queue, with its inputs and results",
		Args:  named(false),
		RunE: func(verb *cobra.Command, args []string) error {
			mode := store.Read
			if force {
				mode = store.Create // as it may be half deleted
			}
			q, err := c.open(verb, args[0], mode)
			if err != nil {
				return err
			}
			defer q.Conn.Close()
			n, err := q.Counts(verb.Context())
			if err != nil {
				return err
			}
			if n.Ended < n.Submitted && !force {
				return fmt.Errorf("%d jobs have not ended: give --force to delete them too", n.Submitted-n.Ended)
			}
			return q.Delete(verb.Context())
		},
	}
	verb.Flags().BoolVar(&force, "force", false, "even if some jobs have not ended")
	c.register(verb.Flags())
	return verb
}
