// Package sweep is flyball sweep, which times a command at a ladder of counts.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/cli"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/page"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/progress"
)

// Command returns the verb.
func Command() *cobra.Command {
	var c config
	verb := &cobra.Command{
		Use:   "sweep [flags] -- COMMAND [ARG...]",
		Short: "Time a command at a ladder of counts, and find the knee",
		Long: `Time a command at a ladder of counts, and find the knee: the smallest count that
is within 5% of the best.

The count replaces {n} in the command's words. If there is no {n} it is passed as
FLYBALL_LIMIT, and a program that uses flyball is also timed as it tunes itself.
With no --counts the ladder doubles from 1 for as long as that gains.

The command runs with no shell, and its output is discarded. Runs are shuffled and
repeated. A count is not scored if any of its runs fails, times out or passes the
memory limit. Ctrl-C ends the run under way and reports the rest.`,
		Example: `  flyball sweep -- ./crawler urls.txt
  flyball sweep --html sweep.html -- make -B -j{n}
  flyball sweep --counts 8,12,16,24 --procs 2,4 --runs 10 -- ./load -workers {n}
  flyball sweep --bench -- ./crawler urls.txt > new.txt && benchstat old.txt new.txt`,
		DisableFlagsInUseLine: true,
		RunE: func(verb *cobra.Command, args []string) error {
			c.words = args
			if err := c.check(); err != nil {
				return cli.Usage(verb, err)
			}
			return execute(verb.Context(), &c)
		},
	}
	c.register(verb.Flags())
	return verb
}

func execute(ctx context.Context, c *config) error {
	if c.html != "" {
		if err := page.CheckPath(c.html); err != nil {
			return fmt.Errorf("--html: %w", err)
		}
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	go refusePipedInput(os.Stdin, end)
	ctx, stop := proc.Interruptible(ctx)
	defer stop()
	l, err := newLauncher(c)
	if err != nil {
		return err
	}
	defer l.close()

	s := &sweep{config: c, run: l.run, status: newStatus(os.Stderr, c.quiet)}
	err = s.measure(ctx)
	s.status.clear()
	if errors.Is(context.Cause(ctx), errPiped) {
		return errPiped
	}
	if r := s.report(err != nil); len(r.Curves) > 0 {
		err = errors.Join(err, publish(r, c))
		if err == nil && !slices.ContainsFunc(r.Curves, curve.scored) {
			err = &exit.Error{Code: 1} // the report says why
		}
	}
	return cmp.Or(proc.Signalled(ctx), err)
}

func publish(r *report, c *config) error {
	text := r.text(progress.UTF8Locale())
	switch {
	case c.json:
		text = r.json()
	case c.bench:
		text = r.bench()
	}
	_, err := os.Stdout.WriteString(text)
	if c.html != "" {
		err = errors.Join(err, r.writePage(c.html))
	}
	return err
}

var errPiped = errors.New("standard input is a pipe with data, which can't be given afresh to each run: save it and use < FILE, or use < /dev/null")

// refusePipedInput ends the sweep if data arrives, since its runs would be timed on
// none. It can't be asked beforehand: an idle pipe, as under CI, may never close.
func refusePipedInput(stdin *os.File, end context.CancelCauseFunc) {
	if info, err := stdin.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return
	}
	n, _ := stdin.Read(make([]byte, 1))
	if n > 0 {
		end(errPiped)
	}
}
