package queue

import (
	"errors"
	"net"
	"os"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/natstest"
)

func TestWithNoCredentialsOnlyTheOwnerIsServed(t *testing.T) {
	for _, name := range []string{"NATS_TOKEN", "NATS_USER", "NATS_PASSWORD"} {
		t.Setenv(name, "")
	}
	h := host{listen: defaultAddress, payload: 1 << 20}
	if must(h.options()).CustomClientAuthentication == nil {
		t.Error("anyone is admitted")
	}
	me := uint64(os.Geteuid())
	for owner, want := range map[uint64]error{me: nil, me + 1: nats.ErrAuthorization} {
		var port atomic.Int64
		s := natstest.Start(t, &server.Options{CustomClientAuthentication: doorman{[]uint64{owner}, func() int { return int(port.Load()) }}})
		port.Store(int64(s.Addr().(*net.TCPAddr).Port))
		nc, err := nats.Connect(s.ClientURL())
		if nc.Close(); !errors.Is(err, want) {
			t.Errorf("user %d at the server of %d: %v", me, owner, err)
		}
	}
}
