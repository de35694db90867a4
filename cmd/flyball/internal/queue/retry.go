package queue

import (
	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
)

func retryCommand() *cobra.Command {
	var c client
	verb := &cobra.Command{
		Use:   "retry NAME [flags]",
		Short: "Have a queue's failed jobs run again",
		Long: `Have a queue's failed jobs run again. Each keeps its number and its whole input,
and gets all its attempts back. Its old result is dropped at once, and it counts
as waiting until a worker has given it a new one.`,
		Example: `  flyball queue retry logs
  flyball queue work logs --drain -- 'wc -l < {}'`,
		Args: named(false),
		RunE: func(verb *cobra.Command, args []string) error {
			q, err := c.open(verb, args[0], store.Write)
			if err != nil {
				return err
			}
			defer q.Conn.Close()
			n, err := q.Retry(verb.Context())
			c.say("put %s back in %s", plural(n, "failed job"), q.Name)
			return err
		},
	}
	c.register(verb.Flags())
	return verb
}
