package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/size"
)

// syncEvery is how much a power cut may lose with --fsync=false. A crash of the
// server alone loses nothing, as it writes before it acks.
const syncEvery = time.Second

type host struct {
	voice
	dir, listen, cert, key string
	payload                size.Bytes
	fsync                  bool
	fatal                  chan error
	server                 *server.Server
}

func serveCommand() *cobra.Command {
	h := host{payload: 1 << 20, fatal: make(chan error, 1)}
	verb := &cobra.Command{
		Use:   "serve --dir DIR [flags]",
		Short: "Run a NATS server that keeps queues in a directory",
		Long: `Run a NATS server that keeps queues in a directory.

Any address but loopback needs credentials, from $NATS_TOKEN, or $NATS_USER and
$NATS_PASSWORD. Without TLS, they and the jobs cross the network in the clear.
On Linux, a server with no credentials admits only its own user and root.`,
		Example: `  flyball queue serve --dir ~/queues
  NATS_TOKEN=$(cat token) flyball queue serve --dir /srv/queues --listen :4222`,
		RunE: func(verb *cobra.Command, args []string) error {
			if h.verb = verb.CommandPath(); h.dir == "" || len(args) > 0 {
				return usage(verb, errors.New("give --dir, and no arguments"))
			}
			return h.serve(verb.Context())
		},
	}
	fs := verb.Flags()
	fs.StringVar(&h.dir, "dir", "", "keep the queues in `DIR`")
	fs.StringVar(&h.listen, "listen", defaultAddress, "listen on `HOST:PORT`; port 0 picks one")
	fs.Var(&h.payload, "max-payload", "the `SIZE` of a message, three quarters of which a job's input may take; up to 8M")
	fs.BoolVar(&h.fsync, "fsync", true, "flush every write to disk; with --fsync=false a power cut may lose a second's submits")
	fs.StringVar(&h.cert, "tls-cert", "", "require TLS, with the certificate in `FILE`")
	fs.StringVar(&h.key, "tls-key", "", "its key's `FILE`")
	return verb
}

func (h *host) options() (*server.Options, error) {
	o := &server.Options{
		JetStream: true, StoreDir: h.dir, SyncInterval: syncEvery, SyncAlways: h.fsync, MaxPayload: int32(h.payload), NoSigs: true,
		Authorization: os.Getenv("NATS_TOKEN"), Username: os.Getenv("NATS_USER"), Password: os.Getenv("NATS_PASSWORD"),
	}
	name, port, err := net.SplitHostPort(h.listen)
	number, bad := strconv.ParseUint(port, 10, 16)
	switch {
	case err != nil || bad != nil || strings.Contains(name, "@"):
		return nil, errors.New("--listen needs HOST:PORT, such as " + defaultAddress)
	case h.payload < 4<<10 || h.payload > store.MaxPayload:
		return nil, errors.New("--max-payload must be from 4K to 8M")
	case (o.Username == "") != (o.Password == ""):
		return nil, errors.New("$NATS_USER and $NATS_PASSWORD go together")
	case o.Username != "" && o.Authorization != "":
		return nil, errors.New("set $NATS_TOKEN or $NATS_USER, not both")
	case (h.cert == "") != (h.key == ""):
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	if o.Host, o.Port = name, int(number); number == 0 {
		o.Port = server.RANDOM_PORT
	}
	if name == "localhost" { // whatever a resolver would say
		o.Host = "127.0.0.1"
	}
	open := o.Username == "" && o.Authorization == ""
	if open {
		o.CustomClientAuthentication = ownerOnly(h.port)
	}
	if open && !net.ParseIP(o.Host).IsLoopback() {
		return nil, fmt.Errorf("%s is not loopback, and anyone who reached it could give the workers jobs: set credentials in $NATS_TOKEN, or $NATS_USER and $NATS_PASSWORD", h.listen)
	}
	if err := cmp.Or(checkFile("--tls-cert", h.cert), checkFile("--tls-key", h.key)); err != nil {
		return nil, err
	}
	if h.cert != "" {
		o.TLSConfig, err = server.GenTLSConfig(&server.TLSConfigOpts{CertFile: h.cert, KeyFile: h.key})
	}
	return o, err
}

func (h *host) serve(ctx context.Context) error {
	o, err := h.options()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(h.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(h.dir, "lock")) // the server takes none
	if ok, err := lock.TryLock(); err != nil {
		return err
	} else if !ok {
		return fmt.Errorf("another server is using %s", h.dir)
	}
	defer lock.Close()

	s, err := server.NewServer(o)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	h.server = s
	s.SetLogger(h, false, false)
	s.Start()
	defer s.WaitForShutdown()
	defer s.Shutdown()
	for len(h.fatal) == 0 && ctx.Err() == nil {
		if s.ReadyForConnections(100 * time.Millisecond) {
			h.say("listening on %s", s.ClientURL())
			break
		}
	}
	select {
	case err := <-h.fatal:
		return err
	case <-ctx.Done():
		return nil
	}
}

// port may be called once the server listens.
func (h *host) port() int {
	if address, ok := h.server.Addr().(*net.TCPAddr); ok {
		return address.Port
	}
	return 0
}

// A host is the server's logger, and passes on only trouble.

func (h *host) Tracef(string, ...any)             {}
func (h *host) Debugf(string, ...any)             {}
func (h *host) Noticef(string, ...any)            {}
func (h *host) Errorf(format string, args ...any) { h.say(format, args...) }

func (h *host) Warnf(format string, args ...any) {
	if !strings.HasPrefix(format, "Plaintext passwords") { // it means in a file, and ours are in none
		h.say(format, args...)
	}
}

func (h *host) Fatalf(format string, args ...any) {
	select {
	case h.fatal <- fmt.Errorf(format, args...):
	default:
	}
}
