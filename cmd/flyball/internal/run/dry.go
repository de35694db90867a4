package run

import (
	"bufio"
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
		line, err := t.line(1)
		if err != nil {
			return errors.Join(fmt.Errorf("job %d: %w", t.seq, err), out.Flush())
		}
		_, err = out.WriteString(p.tagOf(t) + line + "\n")
		if err == nil && len(f.tasks) == 0 {
			err = out.Flush()
		}
		if err != nil {
			return err
		}
	}
}
