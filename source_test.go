package flyball_test

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
)

func TestSourcesReportEndOfContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := flyball.FromSeq(func(yield func(int) bool) {
			for yield(0) {
				time.Sleep(time.Second)
			}
		})
		quiet := flyball.FromChan(make(chan int))
		for _, s := range []flyball.Source[int]{slow, quiet, flyball.Stream(mute, same), flyball.Batch(quiet, length)} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			if _, err := collect(ctx, s); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v", err)
			}
			cancel()
		}
	})
}

// mute is a source that gives up without a word when its context ends.
func mute(ctx context.Context) iter.Seq2[int, error] {
	return func(func(int, error) bool) { <-ctx.Done() }
}

func TestChanDeliversItemsAndErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		items, stop := flyball.Stream(count(4), func(_ context.Context, i int) (int, error) {
			if i == 2 {
				return 0, errBoom
			}
			return i, nil
		}, flyball.ContinueOnError()).Chan(patient(t))
		got, err := collect(patient(t), flyball.FromChan(items))
		if err != nil || !slices.Equal(got, []int{0, 1, 3}) {
			t.Errorf("got %v, %v", got, err)
		}
		wantItemError(t, stop(), 2)
	})
}

func TestStoppingChanEarlyIsNoError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		items, stop := flyball.Stream(endless(new(atomic.Int64)), taking(time.Second)).Chan(patient(t))
		<-items
		must(t, stop())
		must(t, stop())
		if _, open := <-items; open {
			t.Error("the channel is open")
		}
	})
}

func TestChanReportsEndOfContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, s := range []flyball.Source[int]{mute, flyball.FromChan(make(chan int))} {
			items, stop := s.Chan(patient(t))
			<-items
			if err := stop(); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestStopRaisesPanicOfSource(t *testing.T) {
	items, stop := flyball.FromSeq(func(func(int) bool) { explode() }).Chan(t.Context())
	<-items
	wantExplosion(t, panicOf(func() { _ = stop() }))
}

func TestFromLines(t *testing.T) {
	text := "\ufeffa\r\n\n\xff\rb\nc"
	got, err := collect(t.Context(), flyball.FromLines(iotest.OneByteReader(strings.NewReader(text))))
	if err != nil || !slices.Equal(got, []string{"a", "", "\xff\rb", "c"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFromLinesYieldsNoPartOfABadLine(t *testing.T) {
	for want, rest := range map[string]io.Reader{
		"line 2: " + errBoom.Error():       iotest.ErrReader(errBoom),
		"line 2: it is longer than 64 MiB": strings.NewReader(strings.Repeat("x", 64<<20)),
	} {
		got, err := collect(t.Context(), flyball.FromLines(io.MultiReader(strings.NewReader("a\nbb"), rest)))
		if err == nil || err.Error() != want || !slices.Equal(got, []string{"a"}) {
			t.Errorf("got %.20q, %v, want %s", got, err, want)
		}
	}
}
