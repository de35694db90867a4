package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/inputs"
)

// batchBytes is where a batch is cut short. More saves round trips, and needs a
// faster link to be stored before the request times out.
const batchBytes = 1 << 20

type submitter struct {
	client
	inputs inputs.Flags
	table  bool // the inputs are rows, and a worker is to check their cells

	stored, unsure, skipped int
	reached                 int // the number of the last input that is stored
}

func submitCommand() *cobra.Command {
	var s submitter
	verb := &cobra.Command{
		Use:   "submit NAME [flags] [::: INPUT... | :::: FILE...]...",
		Short: "Add a job to a queue for each input",
		Long: `Add a job to a queue for each input, making the queue if need be. Inputs are read
as flyball run reads them: after :::, from the files after ::::, or from standard
input. Jobs are numbered in order, on from those of earlier submits.

An input that is too large is named and left out, and the exit code is then 255.`,
		Example: `  flyball queue submit logs ::: *.log
  find . -name '*.png' -print0 | flyball queue submit pictures -0`,
		Args: named(true),
		RunE: func(verb *cobra.Command, args []string) error {
			command, sources := inputs.Split(args[1:])
			if len(command) > 0 {
				return usage(verb, errors.New("inputs follow ::: or ::::, and the command is given to 'flyball queue work'"))
			}
			// The queue first, so that no input is used up if there is no server.
			q, err := s.open(verb, args[0], store.Create)
			if err != nil {
				return err
			}
			defer q.Conn.Close()
			return s.submit(verb.Context(), q, sources)
		},
	}
	s.inputs.Register(verb.Flags())
	s.register(verb.Flags())
	return verb
}

func (s *submitter) submit(ctx context.Context, q *store.Queue, sources []string) error {
	list, err := s.inputs.Open(sources, os.Stdin)
	if err != nil {
		return err
	}
	defer list.Close()
	fromArgs := slices.Contains(sources, ":::")
	s.table = !s.inputs.AllowEmpty && (s.inputs.Columns != nil || s.inputs.CSV || s.inputs.Header && !fromArgs)
	end, err := q.Announce(ctx)
	if err != nil {
		return err
	}
	defer end()
	if len(sources)+len(s.inputs.Files) == 0 && term.IsTerminal(int(os.Stdin.Fd())) {
		s.say("reading inputs from the terminal, until Ctrl-D")
	}
	ctx, stop := proc.Interruptible(ctx)
	defer stop()

	err = s.send(ctx, q, list)
	s.say("added %s to %s", plural(s.stored, "job"), q.Name)
	if s.unsure > 0 {
		s.say("stopped after input %d; the next %d may have been added, and no later one was", s.reached, s.unsure)
	} else if err != nil {
		s.say("stopped after input %d", s.reached)
	}
	switch {
	case ctx.Err() != nil:
		return interrupted(ctx)
	case err == nil && s.skipped > 0:
		return fmt.Errorf("left out %s", plural(s.skipped, "input"))
	}
	return err
}

// send stores jobs as they come. While one batch is on its way the next one fills,
// so a slow list is not held up and a quick one takes few round trips.
func (s *submitter) send(ctx context.Context, q *store.Queue, list *inputs.List) error {
	batches := make(chan batch, 1)
	go s.read(ctx, list, q.Room(), batches)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case b := <-batches:
			n, unsure, err := q.Append(ctx, b.jobs)
			s.stored, s.unsure = s.stored+n, unsure
			if n > 0 {
				s.reached = b.numbers[n-1]
			}
			s.skipped += b.skipped
			if err != nil || b.last {
				return cmp.Or(err, b.err)
			}
		}
	}
}

type batch struct {
	jobs           [][]byte
	numbers        []int // of their inputs
	bytes, skipped int
	last           bool
	err            error // that ended the list
}

// read adds each input to the batch that waits in batches, or else to a new one.
func (s *submitter) read(ctx context.Context, list *inputs.List, room int, batches chan batch) {
	var full bool
	add := func(change func(*batch)) bool {
		var b batch
		if !full {
			select {
			case b = <-batches:
			default:
			}
		}
		change(&b)
		full = len(b.jobs) >= store.MaxBatch || b.bytes >= batchBytes
		select {
		case batches <- b:
			return true
		case <-ctx.Done():
			return false
		}
	}
	var names, input []string
	var err error
	number := 0
	for input, err = range list.Read(func(n []string) { names = n }) {
		number++
		if err != nil {
			break
		}
		job := store.Job{Input: input, Names: names, Table: s.table}.Encode()
		change := func(b *batch) {
			b.jobs, b.numbers, b.bytes = append(b.jobs, job), append(b.numbers, number), b.bytes+len(job)
		}
		if len(job) > room {
			s.say("input %d (%.30q...) is left out: it takes %d bytes, and the server's payload limit leaves room for %d", number, strings.Join(input, " "), len(job), room)
			change = func(b *batch) { b.skipped++ }
		}
		added := add(change)
		if !added {
			return
		}
	}
	add(func(b *batch) { b.last, b.err = true, err })
}

func plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// interrupted returns the end that the signal which ended ctx calls for.
func interrupted(ctx context.Context) error { return cmp.Or(proc.Signalled(ctx), context.Cause(ctx)) }
