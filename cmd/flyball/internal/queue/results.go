package queue

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
)

// exitUnfinished is the code of results when some jobs have not ended.
const exitUnfinished = 102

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
	latest        store.ID // of the jobs that have been printed
}

// A row is a job, with its result if it has ended.
type row struct {
	id     store.ID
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
  flyball queue results logs --failed --json`,
		Args: named(false),
		RunE: func(verb *cobra.Command, args []string) (err error) {
			if r.queue, err = r.open(verb, args[0], store.Read); err != nil {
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
		err = cmp.Or(r.stdout.Flush(), err)
		if err == nil && drained && r.ended < n.Ended { // some result that was counted is no job's, or is not whole
			err = r.queue.Mend(ctx)
		}
		switch {
		case err != nil:
			return err
		case !drained, r.wait && r.ended < n.Submitted:
			sleep(ctx, lastLook/4)
		case r.ended < n.Submitted:
			return &exit.Error{Code: exitUnfinished, Err: fmt.Errorf("%d of %s have not ended, and --wait would wait for them", n.Submitted-r.ended, plural(n.Submitted, "job"))}
		case r.failed > 0:
			return &exit.Error{Code: int(min(r.failed, exit.ManyFailed))}
		default:
			return nil
		}
	}
}

// printUpTo prints the results that n counts. With --wait it stops at the first gap.
func (r *reader) printUpTo(ctx context.Context, n store.Counts) error {
	if err := r.checkUnchanged(ctx); err != nil || r.ended >= n.Ended {
		return err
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
			if err := r.print(ctx, row); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkUnchanged keeps --wait from going on with the results of other jobs.
func (r *reader) checkUnchanged(ctx context.Context) error {
	if r.ended == 0 {
		return nil
	}
	id, _, err := r.queue.Job(ctx, r.latest.Number)
	if errors.Is(err, store.ErrNoJob) || err == nil && id != r.latest {
		return fmt.Errorf("%s has been made anew, or has lost jobs, since job %d was printed", r.queue.Name, r.latest.Number)
	}
	return err
}

func (r *reader) read(ctx context.Context, number uint64) (row, error) {
	id, job, err := r.queue.Job(ctx, number)
	if err != nil {
		return row{}, err
	}
	result, ended, err := r.queue.Result(ctx, id)
	return row{id: id, ended: ended, input: job.Input, result: result}, err
}

func (r *reader) print(ctx context.Context, j row) error {
	r.ended, r.latest = r.ended+1, j.id
	if j.result.Code != 0 {
		r.failed++
	} else if r.onlyFailed {
		return nil
	}
	if r.asJSON {
		return r.printJSON(ctx, j)
	}
	input, tag := strings.Join(j.input, " "), ""
	if r.tag {
		tag = input + "\t"
	}
	stdout, stderr := r.queue.Output(ctx, j.result)
	if _, err := io.Copy(&tagger{to: r.stdout, tag: tag}, stdout); err != nil {
		return err
	}
	if len(j.result.Stderr) == 0 && j.result.Parts.Stderr == 0 && j.result.Code == 0 {
		return nil
	}
	if err := r.stdout.Flush(); err != nil {
		return err
	}
	remarks := &tagger{to: bufio.NewWriter(os.Stderr), tag: tag}
	if _, err := io.Copy(remarks, stderr); err != nil {
		return err
	}
	if j.result.Code != 0 {
		if remarks.midLine {
			fmt.Fprintln(remarks.to)
		}
		line := fmt.Sprintf("job %d (%.60q) failed with code %d on %s", j.id.Number, input, j.result.Code, j.result.Worker)
		fmt.Fprintf(remarks.to, "%s: %s\n", r.verb, strings.TrimSuffix(line+": "+j.result.Problem, ": "))
	}
	return remarks.to.Flush()
}

// A tagger puts a tag before each line, however the text is cut.
type tagger struct {
	to      *bufio.Writer // which keeps its first error
	tag     string
	midLine bool
}

func (t *tagger) Write(text []byte) (n int, err error) {
	for line := range bytes.Lines(text) {
		if !t.midLine {
			_, _ = t.to.WriteString(t.tag)
		}
		_, err = t.to.Write(line)
		t.midLine = line[len(line)-1] != '\n'
	}
	return len(text), err
}
