package store

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/natstest"
)

func configured(t *testing.T, text string) *server.Server {
	file := filepath.Join(t.TempDir(), "conf")
	check(t, os.WriteFile(file, []byte(text), 0o600))
	return natstest.Start(t, must(server.ProcessConfigFile(file)))
}

func TestAServerWithTightLimits(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	s := configured(t, `jetstream {limits {batch {max_msgs: 30}}}
		accounts {A {users: [{user: me}], jetstream {max_bytes_required: true, max_file: 2M}}}
		no_auth_user: me`)
	q := must(Open(ctx, natstest.Connect(t, s.ClientURL()), "q", Create))
	var inputs []string
	for i := range 200 {
		inputs = append(inputs, fmt.Sprint(i))
	}
	add(t, q, inputs...)
	for i, want := range inputs {
		if _, j, err := q.Job(ctx, uint64(i+1)); err != nil || j.Input[0] != want {
			t.Fatalf("job %d is %q, %v", i+1, j.Input, err)
		}
	}

	// A full queue refuses jobs, and drops none to make room.
	stored, unsure, err := q.Append(ctx, [][]byte{make([]byte, 80000)})
	if n := must(q.Counts(ctx)); err == nil || stored != 0 || unsure != 0 || n.Submitted != 200 {
		t.Errorf("stored %d, unsure of %d, %v; %+v", stored, unsure, err, n)
	}
	idOf(t, q, 1)
}

func TestLargeMessagesCrossALeafNode(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	hub := &server.Options{JsAccDefaultDomain: map[string]string{"$G": ""}, LeafNode: server.LeafNodeOpts{Host: "127.0.0.1", Port: server.RANDOM_PORT}}
	natstest.Start(t, hub)
	leaf := must(server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JsAccDefaultDomain: map[string]string{"$G": ""},
		LeafNode: server.LeafNodeOpts{Remotes: []*server.RemoteLeafOpts{{URLs: []*url.URL{{Scheme: "nats", Host: fmt.Sprint("127.0.0.1:", hub.LeafNode.Port)}}}}},
	}))
	leaf.Start()
	t.Cleanup(leaf.Shutdown)
	natstest.Eventually(t, "they are linked", func() bool { return leaf.NumLeafNodes() == 1 })
	nc := natstest.Connect(t, leaf.ClientURL())
	natstest.Eventually(t, "the hub answers", func() bool {
		_, err := must(jetstream.New(nc)).Stream(ctx, "none")
		return errors.Is(err, jetstream.ErrStreamNotFound)
	})

	q := must(Open(ctx, nc, "q", Create))
	add(t, q, strings.Repeat("x", q.Room()-30))
	want := slices.Repeat([]byte("0123456789"), 90000)
	write := func(w io.Writer) error {
		_, err := w.Write(want)
		return err
	}
	check(t, q.End(ctx, idOf(t, q, 1), Result{Parts: must(q.StoreParts(ctx, idOf(t, q, 1), write, write))}))
	if r, _ := resultOf(t, q, 1); !slices.Equal(r.Stdout, want) || !slices.Equal(r.Stderr, want) {
		t.Errorf("got %d and %d bytes", len(r.Stdout), len(r.Stderr))
	}
}
