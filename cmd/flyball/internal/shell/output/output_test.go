package output

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
)

func printer(t *testing.T, c Config) *Printer {
	c.Stderr, c.Around = c.Stdout, func(write func()) { write() }
	if c.Failed == nil {
		c.Failed = func(err error) { t.Error(err) }
	}
	p := New(c)
	t.Cleanup(p.Close)
	return p
}

func TestLargeOutputSpillsAndReusesTheDisk(t *testing.T) {
	var out bytes.Buffer
	p := printer(t, Config{Stdout: &out})
	text := strings.Repeat("0123456789\n", 30_000)
	for range 3 {
		out.Reset()
		j, _ := p.Add(t.Context(), "t\t")
		j.Write(Stdout, []byte(text))
		if n := len(j.streams[Stdout].tail); n > blockSize {
			t.Errorf("%d bytes are in memory", n)
		}
		j.End(0, nil)
		if out.String() != strings.ReplaceAll(text, "0", "t\t0") || p.spool.size > int64(len(text)) {
			t.Fatalf("printed %d bytes, and the spool has %d", out.Len(), p.spool.size)
		}
	}
}

func TestOutputThatCannotBeHeldIsAnError(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	var failure error
	p := printer(t, Config{Stdout: io.Discard, Failed: func(err error) { failure = err }})
	j, _ := p.Add(t.Context(), "")
	j.Write(Stdout, make([]byte, 2*blockSize))
	j.End(0, func() { t.Error("it counts as printed") })
	if failure == nil {
		t.Error("no error")
	}
}

func TestLinesInOrder(t *testing.T) {
	var out bytes.Buffer
	p := printer(t, Config{Stdout: &out, Ordered: true, Lines: true})
	a, _ := p.Add(t.Context(), "a:")
	b, _ := p.Add(t.Context(), "b:")
	for _, step := range []struct {
		do   func()
		want string
	}{
		{func() { b.Write(Stdout, []byte("1\n")) }, ""},
		{func() { a.Write(Stdout, []byte("2\n3")) }, "a:2\n"},
		{func() { a.End(0, func() { out.WriteString("!") }) }, "a:3!b:1\n"},
		{func() { b.Write(Stdout, []byte("4\n")) }, "b:4\n"},
	} {
		out.Reset()
		if step.do(); out.String() != step.want {
			t.Fatalf("got %q, want %q", &out, step.want)
		}
	}
}

// flood ends jobs until p lets no more start, and returns how many.
func flood(t *testing.T, p *Printer, text func(int) []byte) (n int) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for ; n < 1e6; n++ {
		j, ok := p.Add(ctx, "")
		if !ok {
			return n
		}
		j.Write(Stdout, text(n))
		j.End(0, nil)
	}
	t.Fatal("the backlog has no bound")
	return n
}

func TestStragglerBoundsTheBacklog(t *testing.T) {
	var out, want bytes.Buffer
	p := printer(t, Config{Stdout: &out, Ordered: true})
	straggler, _ := p.Add(t.Context(), "")
	n := flood(t, p, func(i int) []byte {
		line := fmt.Appendln(nil, i)
		want.Write(line)
		return line
	})
	straggler.End(0, nil)
	if n < 10_000 || out.String() != want.String() || p.held != 0 {
		t.Errorf("%d jobs printed %d bytes, and %d are held", n, out.Len(), p.held)
	}
}

func TestBlockedConsumerHoldsUpOnlyNewJobs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		p := printer(t, Config{Stdout: w})
		first, _ := p.Add(t.Context(), "")
		first.Write(Stdout, []byte("x"))
		go func() {
			first.End(0, nil)
			w.Close()
		}()
		synctest.Wait()
		n := flood(t, p, func(int) []byte { return []byte("x") })
		if all, _ := io.ReadAll(r); len(all) != n+1 {
			t.Errorf("%d jobs printed %d bytes", n+1, len(all))
		}
	})
}

func TestNothingButAReasonIsPrintedAfterTheLastJob(t *testing.T) {
	var out bytes.Buffer
	p := printer(t, Config{Stdout: &out, Ordered: true, Lines: true})
	last, _ := p.Add(t.Context(), "")
	failed, _ := p.Add(t.Context(), "")
	last.Last()
	last.End(0, nil)
	late, _ := p.Add(t.Context(), "")
	failed.Insist()
	for _, j := range []*Job{failed, late} {
		j.Write(Stdout, []byte("out\n"))
		j.Write(Stderr, []byte("why\n"))
		j.End(0, func() { t.Error("it counts as printed") })
	}
	if out.String() != "why\n" {
		t.Errorf("got %q", &out)
	}
}

func TestStreamedJobsWaitForRoomOnDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		p := printer(t, Config{Stdout: &out, Ordered: true, Lines: true, Stream: true})
		p.spoolRoom = 2 * blockSize
		oldest, _ := p.Add(t.Context(), "")
		next, _ := p.Add(t.Context(), "")
		go func() {
			for range 10 {
				next.Write(Stdout, make([]byte, blockSize))
			}
			next.End(0, nil)
		}()
		synctest.Wait()
		oldest.End(0, nil)
		synctest.Wait()
		if out.Len() != 10*blockSize || p.spool.size > p.spoolRoom+blockSize {
			t.Errorf("printed %d bytes, through %d on disk", out.Len(), p.spool.size)
		}
	})
}
