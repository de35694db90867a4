package store

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// restore loads a sample. As only a server can give a job its time, $1 in a subject
// stands for the ID of job 1, and so on.
func restore(t *testing.T, file string) (*nats.Conn, jetstream.JetStream) {
	ctx, nc := t.Context(), connect(t)
	js := must(jetstream.New(nc))
	var sample struct {
		Streams   []jetstream.StreamConfig
		Consumers map[string]jetstream.ConsumerConfig
		Messages  []struct {
			Subject, Data string
			Header        nats.Header
		}
	}
	check(t, json.Unmarshal(must(os.ReadFile(file)), &sample))
	for _, c := range sample.Streams {
		must(js.CreateStream(ctx, c))
	}
	for stream, c := range sample.Consumers {
		must(js.CreateConsumer(ctx, stream, c))
	}
	must(js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "flyball-state-sample", History: jetstream.KeyValueMaxHistory}))
	jobs := must(js.Stream(ctx, "flyball-jobs-sample"))
	for _, m := range sample.Messages {
		subject := os.Expand(m.Subject, func(number string) string {
			n := parseID(number).Number
			return ID{n, must(jobs.GetMsg(ctx, n)).Time.UnixNano()}.String()
		})
		must(js.PublishMsg(ctx, &nats.Msg{Subject: subject, Data: []byte(m.Data), Header: m.Header}))
	}
	return nc, js
}

func idOf(t *testing.T, q *Queue, number uint64) ID {
	t.Helper()
	id, _, err := q.Job(t.Context(), number)
	check(t, err)
	return id
}

// resultOf returns a job's result, with all its output in it.
func resultOf(t *testing.T, q *Queue, number uint64) (Result, bool) {
	t.Helper()
	r, ok, err := q.Result(t.Context(), idOf(t, q, number))
	check(t, err)
	stdout, stderr := q.Output(t.Context(), r)
	r.Stdout, r.Stderr = must(io.ReadAll(stdout)), must(io.ReadAll(stderr))
	return r, ok
}

func TestEachFormatOpensWhole(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"v1.json", "v2.json"} {
		t.Run(file, func(t *testing.T) {
			ctx := t.Context()
			nc, _ := restore(t, "testdata/"+file)
			var q *Queue
			for _, mode := range []Mode{Read, Write, Create, Read} {
				q = must(Open(ctx, nc, "sample", mode))
				if n := must(q.Counts(ctx)); n.Submitted != 3 || n.Ended != 2 || n.Failed != 1 {
					t.Errorf("%+v", n)
				}
				if _, j, err := q.Job(ctx, 1); !reflect.DeepEqual(j, Job{Input: []string{"a b", "1"}, Names: []string{"name", "size"}}) {
					t.Errorf("%+v, %v", j, err)
				}
				if _, j, err := q.Job(ctx, 2); j.Table != (file == "v2.json") {
					t.Errorf("%+v, %v", j, err)
				}
				if r, _ := resultOf(t, q, 1); string(r.Stdout) != "out\n" {
					t.Errorf("%+v", r)
				}
				if r, _ := resultOf(t, q, 2); r.Code != 22 || string(r.Stderr) != "busy\n" || r.Seconds != 0.5 || !strings.Contains(r.Problem, "refused") {
					t.Errorf("%+v", r)
				}
			}
			if n := must(q.Retry(ctx)); n != 1 {
				t.Errorf("retried %d", n)
			}
			check(t, q.End(ctx, idOf(t, q, 2), Result{Stdout: []byte("new")}))
			r, _ := resultOf(t, q, 2)
			if n := must(q.Counts(ctx)); string(r.Stdout) != "new" || n.Ended != 2 || n.Failed != 0 {
				t.Errorf("%+v, %+v", r, n)
			}
		})
	}
}

func TestAWorkerOfFormat1CanDoNoHarm(t *testing.T) {
	ctx := t.Context()
	nc, js := restore(t, "testdata/v1.json")
	must(Open(ctx, nc, "sample", Read))
	must(js.Consumer(ctx, "flyball-jobs-sample", "workers"))

	q := must(Open(ctx, nc, "sample", Create))
	if _, err := js.Consumer(ctx, "flyball-jobs-sample", "workers"); !errors.Is(err, jetstream.ErrConsumerNotFound) {
		t.Errorf("it is still given jobs: %v", err)
	}
	add(t, q, "new")
	for _, number := range []string{"3", "4"} { // one that it held, and one of some earlier queue
		must(js.Publish(ctx, q.Subject("results."+number), must(Result{}.encode())))
	}
	_, held := resultOf(t, q, 3)
	_, stray := resultOf(t, q, 4)
	if n := must(q.Counts(ctx)); !held || stray || n.Ended != 3 {
		t.Errorf("job 3 ended: %v; job 4 ended: %v; %+v", held, stray, n)
	}
}

func TestALaterFormatIsRefused(t *testing.T) {
	nc, js := restore(t, "testdata/v2.json")
	c := must(js.Stream(t.Context(), "flyball-jobs-sample")).CachedInfo().Config
	c.Metadata[versionKey] = "3"
	must(js.UpdateStream(t.Context(), c))
	if _, err := Open(t.Context(), nc, "sample", Create); err == nil || !strings.Contains(err.Error(), "format 3") {
		t.Errorf("got %v", err)
	}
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
