package run

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/joblog"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/template"
)

const (
	// Tasks that are not in the log under their own number wait, up to maxDoubtful
	// bytes, until those that are have been seen. With less, a repeated input may
	// swap numbers with its twin.
	maxDoubtful = 32 << 20
	// An entry that gives only the command is tried with {%} up to maxSlot. More
	// slows the resuming of a list that has changed.
	maxSlot = 1024
)

// An earlierRun is the work that need not be done again.
type earlierRun struct {
	*joblog.Done
	warning *sync.Once
}

func (c *config) readLog() (earlierRun, error) {
	earlier := earlierRun{&joblog.Done{}, new(sync.Once)}
	if !c.resume && !c.resumeFailed || c.retryFailed || c.joblog == "" {
		return earlier, nil
	}
	var err error
	path, _ := c.logFile()
	earlier.Done, err = joblog.Read(path, c.resumeFailed)
	return earlier, err
}

// openFailed makes the plan that of --retry-failed.
func (p *plan) openFailed() error {
	if p.parsed.dirLabel.Varies() || p.parsed.outLabel.Varies() {
		return errors.New("--retry-failed has no inputs to put in --workdir or --results: give the first command again, with --resume-failed")
	}
	path, _ := p.logFile()
	failed, err := joblog.Failed(path)
	for _, e := range failed {
		if e.Sent > 0 || e.Command == "" {
			return fmt.Errorf("%s does not hold all that job %d needs: give the first command again, with --resume-failed", path, e.Seq)
		}
	}
	p.all = func(yield func(task, error) bool) {
		for _, e := range failed {
			if !yield(task{forms: p.parsed, seq: e.Seq, input: []string{e.Command}, done: e.Work}, nil) {
				return
			}
		}
	}
	return err
}

// tasks yields the jobs that are left to run. An error ends it.
//
// They take the lowest numbers that the log has not used. Those are their places
// in the input if it is unchanged, and never the {#} of a job that is done.
func (p *plan) tasks() iter.Seq2[task, error] {
	all := p.all
	if p.retryFailed { // which keep their numbers
		return all
	}
	if p.done.Last() > 0 {
		all = p.undone(all)
	}
	return func(yield func(task, error) bool) {
		seq := 0
		for t, err := range all {
			seq++
			for p.done.Has(seq) {
				seq++
			}
			t.seq = seq
			if err == nil && p.resume && p.joblog == "" && p.hasResults(t) {
				continue
			}
			if !yield(t, err) {
				return
			}
		}
	}
}

// undone yields what the log lacks of all, in order.
func (p *plan) undone(all iter.Seq2[task, error]) iter.Seq2[task, error] {
	return func(yield func(task, error) bool) {
		m := matcher{plan: p, claims: p.done.Claims()}
		place := 0
		for t, err := range all {
			place++
			t.seq = place
			if err != nil {
				more := m.release(yield)
				if more {
					yield(t, err)
				}
				return
			}
			if err := m.add(t); err != nil {
				yield(t, err)
				return
			}
			if place < p.done.Last() && m.bytes <= maxDoubtful {
				continue
			}
			more := m.release(yield)
			if !more {
				return
			}
		}
		m.release(yield)
	}
}

// A matcher finds tasks in the log: first under their own number, then under any,
// and last as another tool or version would have logged them.
type matcher struct {
	*plan
	claims   *joblog.Claims
	doubtful []pending
	bytes    int // that doubtful takes
}

// A pending task has its place in the input for a number.
type pending struct {
	task
	left []joblog.ID // its work that has not been found
}

// drop takes out of t the work that it can claim from the log.
func (t *pending) drop(claim func(joblog.ID) bool) {
	kept := 0
	divisible := len(t.left) > 1
	for i, id := range t.left {
		claimed := claim(id)
		if claimed {
			continue
		}
		t.left[kept] = id
		if divisible {
			t.input[kept] = t.input[i]
		}
		kept++
	}
	t.left = t.left[:kept]
	if divisible {
		t.input = t.input[:kept]
	}
}

func (m *matcher) add(t task) error {
	const overhead = 128 // of a pending task
	p := pending{t, m.work(t)}
	p.drop(func(id joblog.ID) bool { return m.claims.At(id, t.seq) })
	if len(p.left) == 0 {
		return nil
	}
	if m.pipe && m.done.Has(t.seq) {
		return m.checkBlock(t)
	}
	m.doubtful = append(m.doubtful, p)
	m.bytes += t.size() + overhead
	return nil
}

// checkBlock fails unless t is the block that the log has under its number. A change
// moves every later cut, so going on would repeat some lines and leave out others.
func (m *matcher) checkBlock(t task) error {
	claimed := m.claimForeign(t)
	if !claimed {
		return fmt.Errorf("%s: block %d is not the one in the log, so the input, its block size or the command has changed: restore it, or start a new log", m.joblog, t.seq)
	}
	m.done.warning.Do(func() {
		fmt.Fprintf(os.Stderr, "flyball run: %s gives only the size of each block, so a change to the input that keeps the sizes goes unseen\n", m.joblog)
	})
	return nil
}

// release yields the doubtful tasks that are not in the log at all, and reports whether to go on.
func (m *matcher) release(yield func(task, error) bool) bool {
	left := m.doubtful[:0]
	for _, t := range m.doubtful {
		if !m.pipe {
			t.drop(m.claims.Any)
		}
		if len(t.left) > 0 {
			left = append(left, t)
		}
	}
	m.doubtful, m.bytes = nil, 0
	for _, t := range left {
		done := m.claimForeign(t.task)
		if !done && !yield(t.task, nil) {
			return false
		}
	}
	return true
}

// claimForeign finds t in an entry that gives only its command, as parallel's do.
func (m *matcher) claimForeign(t task) bool {
	if !m.done.Foreign(t.seq) {
		return false
	}
	sent := int(t.block.sent())
	if m.parts { // parallel logs no size for these
		sent = 0
	}
	var previous string
	for slot := 1; slot <= maxSlot; slot++ {
		line, err := m.line(t, slot)
		if err != nil || line == previous {
			break
		}
		claimed := m.claims.Like(joblog.Summary(line, sent), t.seq)
		if claimed {
			return true
		}
		previous = line
	}
	return false
}

// work returns what t does, whatever its number and slot. With -X each input is a
// piece of its own, as it is chance that puts them in one job.
func (p *plan) work(t task) []joblog.ID {
	if t.done != nil {
		return t.done
	}
	pieces := [][]string{t.input}
	if p.fill && p.maxArgs < 0 && p.list.Single() {
		pieces = slices.Collect(slices.Chunk(t.input, 1))
	}
	ids := make([]joblog.ID, len(pieces))
	for i, input := range pieces {
		v := template.Values{Input: input}
		line, err := t.script.Line(v)
		if err != nil { // it fails with no command
			line = strings.Join(input, " ")
		}
		if dir, _ := t.dirLabel.Text(v); t.dirLabel.Varies() { // the same command does other work there
			line = dir + "\n" + line
		}
		ids[i] = joblog.Identify(line, t.block.contents()...)
	}
	return ids
}
