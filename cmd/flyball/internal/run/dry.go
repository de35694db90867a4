package run

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
)

// dryRun prints the commands of p.
func dryRun(ctx context.Context, p *plan) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	f := newFeed(ctx, p.tasks(), func(int) {})
	for {
		t, ok, err := f.next(ctx)
		if !ok {
			return errors.Join(err, out.Flush())
		}
		line, err := p.preview(t)
		if err != nil {
			return errors.Join(fmt.Errorf("job %d: %w", t.seq, err), out.Flush())
		}
		_, err = out.WriteString(line + "\n")
		if err == nil && len(f.tasks) == 0 {
			err = out.Flush()
		}
		if err != nil {
			return err
		}
	}
}

// preview returns t's command after its tag.
func (p *plan) preview(t task) (string, error) {
	if t.block != nil && t.block.seat != nil {
		go t.block.seat.discard()
	}
	v, _ := p.values(t, 1) // line fails if this does
	tag, untagged := p.tagOf(t, v)
	line, err := p.line(t, 1)
	return tag + line, cmp.Or(err, untagged)
}
