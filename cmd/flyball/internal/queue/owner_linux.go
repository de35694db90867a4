package queue

import (
	"net"
	"os"
	"slices"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/prometheus/procfs"
)

// The kernel's table of sockets can skip one while others come and go, so it is
// read up to lookups times before a client is refused.
const lookups = 3

const established = 1 // a socket's state in that table

// A doorman admits only some users of this machine, any of whom can reach loopback.
type doorman struct {
	users []uint64
	port  func() int // the server's
}

// ownerOnly admits the user who runs the server, and root.
func ownerOnly(port func() int) server.Authentication {
	return doorman{users: []uint64{uint64(os.Geteuid()), 0}, port: port}
}

func (d doorman) Check(c server.ClientAuthentication) bool {
	from, ok := c.RemoteAddress().(*net.TCPAddr)
	proc, err := procfs.NewDefaultFS()
	if !ok || err != nil {
		return false
	}
	port := uint64(d.port())
	for range lookups {
		// Either may be turned off.
		v4, _ := proc.NetTCP()  //nolint:staticcheck // netlink is quicker, but this is asked once a connection
		v6, _ := proc.NetTCP6() //nolint:staticcheck // likewise
		for _, s := range slices.Concat(v4, v6) {
			if s.St == established && s.LocalAddr.Equal(from.IP) && s.LocalPort == uint64(from.Port) && s.RemPort == port {
				return slices.Contains(d.users, s.UID)
			}
		}
	}
	return false
}
