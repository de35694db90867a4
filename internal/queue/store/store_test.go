package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/flyball-go/flyball/internal/natstest"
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

func TestAQueueInFormat1(t *testing.T) {
	ctx, nc := t.Context(), connect(t)
	js := must(jetstream.New(nc))
	var sample struct {
		Streams  []jetstream.StreamConfig
		Messages []struct{ Subject, Data string }
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/v1.json")), &sample); err != nil {
		t.Fatal(err)
	}
	for _, c := range sample.Streams {
		must(js.CreateStream(ctx, c))
	}
	for _, m := range sample.Messages {
		must(js.Publish(ctx, m.Subject, []byte(m.Data)))
	}

	q := must(Open(ctx, nc, "sample", true))
	if n := must(q.Counts(ctx)); n.Submitted != 3 || n.Ended != 2 || n.Failed != 1 {
		t.Errorf("%+v", n)
	}
	if j := must(q.Job(ctx, 1)); !reflect.DeepEqual(j, Job{Input: []string{"a b", "1"}, Names: []string{"name", "size"}}) {
		t.Errorf("%+v", j)
	}
	if r, _, err := q.Result(ctx, 2); r.Code != 22 || string(r.Stderr) != "busy\n" || r.Seconds != 0.5 || !strings.Contains(r.Problem, "refused") {
		t.Errorf("%+v, %v", r, err)
	}

	newer := sample.Streams[0]
	newer.Metadata[versionKey] = "2"
	must(js.UpdateStream(ctx, newer))
	if _, err := Open(ctx, nc, "sample", true); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("got %v", err)
	}
}

func TestTheFirstResultWins(t *testing.T) {
	ctx := t.Context()
	q := must(Open(ctx, connect(t), "q", true))
	for _, r := range []Result{{Code: 3, Stdout: []byte("first")}, {Stdout: []byte("second")}, {Code: 4}} {
		if err := q.End(ctx, 1, r); err != nil {
			t.Fatal(err)
		}
	}
	r, _, err := q.Result(ctx, 1)
	if n := must(q.Counts(ctx)); string(r.Stdout) != "first" || n.Ended != 1 || n.Failed != 1 {
		t.Errorf("%+v, %+v, %v", r, n, err)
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
		q := must(Open(ctx, natstest.Connect(t, address, nats.ReconnectWait(10*time.Millisecond), nats.IgnoreDiscoveredServers()), "q", true))
		q.jobs.CachedInfo().Config.AllowAtomicPublish = batched
		var jobs [][]byte
		for i := range MaxBatch + 20 {
			jobs = append(jobs, Job{Input: []string{fmt.Sprint(i)}}.Encode())
		}
		wg.Go(func() {
			must(q.Append(ctx, jobs))
			if n := must(q.Counts(ctx)); !dropped.Load() || n.Submitted != int64(len(jobs)) {
				t.Errorf("batched %v, dropped %v: %+v", batched, dropped.Load(), n)
			}
			for i := range jobs {
				if j := must(q.Job(ctx, uint64(i+1))); j.Input[0] != fmt.Sprint(i) {
					t.Errorf("job %d is %q", i+1, j.Input)
				}
			}
		})
	}
	wg.Wait()
}

func FuzzDecode(f *testing.F) {
	f.Add(Job{Input: []string{"a", "", "\xff,"}, Names: []string{"n"}}.Encode())
	f.Add(must(Result{Code: 1, Stdout: []byte("x")}.encode()))
	f.Add([]byte("2147483647:"))
	f.Fuzz(func(t *testing.T, b []byte) {
		_, _ = DecodeJob(b)
		_, _ = decodeResult(b)
		want := strings.Split(string(b), ",")
		if got, err := DecodeJob(Job{Input: want}.Encode()); err != nil || !slices.Equal(got.Input, want) {
			t.Errorf("got %q, %v", got.Input, err)
		}
	})
}
