package store

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/natstest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func connect(t *testing.T) *nats.Conn {
	t.Parallel()
	return natstest.Connect(t, natstest.Start(t, &server.Options{}).ClientURL())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func add(t *testing.T, q *Queue, inputs ...string) {
	t.Helper()
	var jobs [][]byte
	for _, input := range inputs {
		jobs = append(jobs, Job{Input: []string{input}}.Encode())
	}
	_, _, err := q.Append(t.Context(), jobs)
	check(t, err)
}

func TestTheFirstResultWins(t *testing.T) {
	ctx := t.Context()
	q := must(Open(ctx, connect(t), "q", Create))
	add(t, q, "a")
	write := func(w io.Writer) error {
		_, err := io.WriteString(w, "second")
		return err
	}
	for _, r := range []Result{{Code: 3, Stdout: []byte("first")}, {Parts: must(q.StoreParts(ctx, idOf(t, q, 1), write, write))}, {Code: 4}} {
		check(t, q.End(ctx, idOf(t, q, 1), r))
	}
	r, _ := resultOf(t, q, 1)
	parts := must(q.output.Info(ctx)).State.Msgs
	if n := must(q.Counts(ctx)); string(r.Stdout) != "first" || n.Ended != 1 || n.Failed != 1 || parts != 0 {
		t.Errorf("%+v, %+v, %d parts", r, n, parts)
	}
}

func TestMendingDropsOnlyPartsThatNoResultWillUse(t *testing.T) {
	ctx := t.Context()
	q := must(Open(ctx, connect(t), "q", Create))
	add(t, q, "ended", "running")
	write := func(w io.Writer) error {
		_, err := io.WriteString(w, "x")
		return err
	}
	upload := func(id ID) Parts { return must(q.StoreParts(ctx, id, write, write)) }
	ended, running := idOf(t, q, 1), idOf(t, q, 2)
	slow := upload(ended)
	upload(ID{2, 1}) // of a queue that was made anew
	upload(ID{3, 1})
	underWay := upload(running)
	check(t, q.End(ctx, ended, Result{Code: 1, Parts: upload(ended)}))
	check(t, q.Mend(ctx))
	check(t, q.End(ctx, running, Result{Parts: underWay}))
	first, _ := resultOf(t, q, 1)
	second, _ := resultOf(t, q, 2)
	if n := must(q.output.Info(ctx)).State.Msgs; n != 4 || string(first.Stdout)+string(second.Stdout) != "xx" {
		t.Errorf("%d parts, %+v, %+v", n, first, second)
	}

	// The upload that was dropped goes on, and ends after a retry.
	must(q.Retry(ctx))
	must(q.js.Publish(ctx, q.Subject(slow.tail(1)), []byte("x")))
	check(t, q.End(ctx, ended, Result{Parts: slow}))
	if _, ok, err := q.Result(ctx, ended); ok || err != nil {
		t.Errorf("a result stands without its first part: %v", err)
	}
}

// A worker that has outlived its queue stores a result, and acks another's job.
func TestStrayResultsAndAcksAreMended(t *testing.T) {
	ctx := t.Context()
	q := must(Open(ctx, connect(t), "q", Create))
	add(t, q, "a")
	must(q.Counts(ctx))
	id := idOf(t, q, 1)
	check(t, q.End(ctx, ID{id.Number, id.Stored - 1}, Result{Code: 1}))
	_, ended := resultOf(t, q, 1)
	if n := must(q.Counts(ctx)); ended || n.Ended != 0 || n.Failed != 0 {
		t.Errorf("ended: %v; %+v", ended, n)
	}

	check(t, must(q.Consumers[0].Next()).DoubleAck(ctx))
	if must(q.Drained(ctx)) {
		t.Error("it is drained")
	}
	msg := must(q.Consumers[1].Next())
	data, due, err := q.Due(ctx, must(q.Identify(msg)), msg)
	if j, _ := DecodeJob(data); !due || !slices.Equal(j.Input, []string{"a"}) {
		t.Errorf("%+v, due: %v, %v", j, due, err)
	}
}

// dropAck relays to a server, but hangs up in place of the first ack of a job.
func dropAck(t *testing.T, address string, dropped *atomic.Bool) string {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for client, err := l.Accept(); err == nil; client, err = l.Accept() {
			server := must(net.Dial("tcp", address))
			go func() {
				defer server.Close()
				_, _ = io.Copy(server, client)
			}()
			go func() {
				defer client.Close()
				for b := make([]byte, 1<<16); ; {
					n, err := server.Read(b)
					if err != nil || bytes.Contains(b[:n], []byte(`{"stream":"flyball-jobs-q"`)) && !dropped.Swap(true) {
						return
					}
					_, _ = client.Write(b[:n])
				}
			}()
		}
	}()
	return l.Addr().String()
}

func TestALostAckAddsNoJobTwice(t *testing.T) {
	t.Parallel()
	var wg sync.WaitGroup
	for _, batched := range []bool{true, false} {
		var dropped atomic.Bool
		address := dropAck(t, natstest.Start(t, &server.Options{}).Addr().String(), &dropped)
		ctx := t.Context()
		q := must(Open(ctx, natstest.Connect(t, address, nats.ReconnectWait(10*time.Millisecond), nats.IgnoreDiscoveredServers()), "q", Create))
		q.jobs.CachedInfo().Config.AllowAtomicPublish = batched
		var jobs []string
		for i := range MaxBatch + 20 {
			jobs = append(jobs, fmt.Sprint(i))
		}
		wg.Go(func() {
			add(t, q, jobs...)
			if n := must(q.Counts(ctx)); !dropped.Load() || n.Submitted != int64(len(jobs)) {
				t.Errorf("batched %v, dropped %v: %+v", batched, dropped.Load(), n)
			}
			for i := range jobs {
				if _, j, _ := q.Job(ctx, uint64(i+1)); !slices.Equal(j.Input, jobs[i:i+1]) {
					t.Errorf("job %d is %q", i+1, j.Input)
				}
			}
		})
	}
	wg.Wait()
}
