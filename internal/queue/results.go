package queue

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/internal/exit"
	"github.com/flyball-go/flyball/internal/queue/store"
)

// The exit codes of results that are not a count of failed jobs.
const (
	exitManyFailed = 101
	exitUnfinished = 102
)

// Up to aheadJobs results are read ahead, and no more than could take aheadBytes.
// More hides a longer round trip.
const (
	aheadJobs  = 64
	aheadBytes = 32 << 20
)

type reader struct {
	client
	wait, tag, onlyFailed, asJSON bool

	queue         *store.Queue
	stdout        *bufio.Writer
	ended, failed int64
}

// A row is a job, with its result if it has ended.
type row struct {
	seq    uint64
	ended  bool
	input  []string
	result store.Result
}

func resultsCommand() *cobra.Command {
	r := reader{stdout: bufio.NewWriter(os.Stdout)}
	verb := &cobra.Command{
		Use:   "results NAME [flags]",
		Short: "Print the output of a queue's jobs, in the order of their inputs",
		Long: `Print the output of a queue's jobs, in the order of their inputs. A job that failed
is named on standard error, with its exit code. Results stay in the queue.

The exit code is the number of jobs that failed (101 for more than 100), 102 if
some have not ended, or 255 for any other error.`,
		Example: `  flyball queue results logs --wait --tag
  flyball queue results logs --failed --json | jq -r '.input[0]'`,
		Args: named(false),
		RunE: func(verb *cobra.Command, args []string) (err error) {
			if r.queue, err = r.open(verb, args[0], false); err != nil {
				return err
			}
			defer r.queue.Conn.Close()
			return r.run(verb.Context())
		},
	}
	fs := verb.Flags()
	fs.BoolVar(&r.wait, "wait", false, "wait for every job, and for any submit under way")
	fs.BoolVar(&r.tag, "tag", false, "put the input and a tab before each line")
	fs.BoolVar(&r.onlyFailed, "failed", false, "print only the jobs that failed")
	fs.BoolVar(&r.asJSON, "json", false, "print a line of JSON for each job, with its input, exit code and output")
	r.register(fs)
	return verb
}

func (r *reader) run(ctx context.Context) error {
	for {
		drained := !r.wait
		if r.wait {
			drained, _ = r.queue.Drained(ctx) // Counts reports any trouble
			drained = drained && r.steady()
		}
		n, err := r.queue.Counts(ctx)
		if err == nil {
			err = r.printUpTo(ctx, n)
		}
		switch err = cmp.Or(r.stdout.Flush(), err); {
		case err != nil:
			return err
		case !drained:
			sleep(ctx, lastLook/4)
		case r.ended < n.Submitted:
			return &exit.Error{Code: exitUnfinished, Err: fmt.Errorf("%d of %s have not ended, and --wait would wait for them", n.Submitted-r.ended, plural(n.Submitted, "job"))}
		case r.failed > 0:
			return &exit.Error{Code: int(min(r.failed, exitManyFailed))}
		default:
			return nil
		}
	}
}

// printUpTo prints the results that n counts. With --wait it stops at the first gap.
func (r *reader) printUpTo(ctx context.Context, n store.Counts) error {
	if r.ended >= n.Ended {
		return nil
	}
	from := uint64(r.ended) + 1
	numbers := flyball.FromSeq(func(yield func(uint64) bool) {
		for seq := from; seq <= uint64(n.Submitted); seq++ {
			if !yield(seq) {
				return
			}
		}
	})
	ahead := max(min(aheadBytes/max(r.queue.Room(), 1), aheadJobs), 1)
	for row, err := range flyball.Stream(numbers, r.read, flyball.WithBuffer(ahead)).All(ctx) {
		if item, ok := errors.AsType[*flyball.ItemError](err); ok {
			return item.Err
		}
		if err != nil || !row.ended && (r.wait || r.ended >= n.Ended) {
			return err
		}
		if row.ended {
			if err := r.print(row); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) read(ctx context.Context, seq uint64) (j row, err error) {
	j.seq = seq
	j.result, j.ended, err = r.queue.Result(ctx, seq)
	if !j.ended || j.result.Code == 0 && (r.onlyFailed || !r.tag && !r.asJSON) {
		return j, err
	}
	job, err := r.queue.Job(ctx, seq)
	j.input = job.Input
	return j, err
}

func (r *reader) print(j row) error {
	if r.ended++; j.result.Code != 0 {
		r.failed++
	} else if r.onlyFailed {
		return nil
	}
	if r.asJSON {
		return json.NewEncoder(r.stdout).Encode(j.record())
	}
	input := strings.Join(j.input, " ")
	if err := r.write(r.stdout, input, j.result.Stdout); err != nil || len(j.result.Stderr) == 0 && j.result.Code == 0 {
		return err
	}
	stderr := bufio.NewWriter(os.Stderr)
	if err := cmp.Or(r.stdout.Flush(), r.write(stderr, input, j.result.Stderr)); err != nil {
		return err
	}
	if j.result.Code != 0 {
		if text := j.result.Stderr; len(text) > 0 && text[len(text)-1] != '\n' {
			fmt.Fprintln(stderr)
		}
		line := fmt.Sprintf("job %d (%.60q) failed with code %d on %s", j.seq, input, j.result.Code, j.result.Worker)
		fmt.Fprintf(stderr, "%s: %s\n", r.verb, strings.TrimSuffix(line+": "+j.result.Problem, ": "))
	}
	return stderr.Flush()
}

func (r *reader) write(to *bufio.Writer, input string, text []byte) (err error) {
	for line := range bytes.Lines(text) {
		if r.tag {
			fmt.Fprint(to, input, "\t")
		}
		_, err = to.Write(line) // it keeps its first error
	}
	return err
}
