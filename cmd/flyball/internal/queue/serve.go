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

// A broker is the embedded server.
type broker struct {
	voice
	dir, listen, cert, key string
	payload                size.Bytes
	fsync                  bool
	fatal                  chan error
	ownerOnly              bool // it has no credentials
}

func serveCommand() *cobra.Command {
	b := broker{payload: 1 << 20, fatal: make(chan error, 1)}
	verb := &cobra.Command{
		Use:   "serve --dir DIR [flags]",
		Short: "Run a NATS server that keeps queues in a directory",
		Long: `Run a NATS server that keeps queues in a directory.

Any address but loopback needs credentials, from $NATS_TOKEN, or $NATS_USER and
$NATS_PASSWORD. Without TLS, they and the jobs cross the network in the clear.
With no credentials it admits only its own user, by a key in that user's files.`,
		Example: `  flyball queue serve --dir ~/queues
  NATS_TOKEN=$(cat token) flyball queue serve --dir /srv/queues --listen :4222`,
		RunE: func(verb *cobra.Command, args []string) error {
			b.verb = verb.CommandPath()
			if b.dir == "" || len(args) > 0 {
				return usage(verb, errors.New("give --dir, and no arguments"))
			}
			return b.serve(verb.Context())
		},
	}
	fs := verb.Flags()
	fs.StringVar(&b.dir, "dir", "", "keep the queues in `DIR`")
	fs.StringVar(&b.listen, "listen", defaultAddress, "listen on `HOST:PORT`; port 0 picks one")
	fs.Var(&b.payload, "max-payload", "the `SIZE` of a message, three quarters of which a job's input may take; up to 8M")
	fs.BoolVar(&b.fsync, "fsync", true, "flush every write to disk; with --fsync=false a power cut may lose a second's submits")
	fs.StringVar(&b.cert, "tls-cert", "", "require TLS, with the certificate in `FILE`")
	fs.StringVar(&b.key, "tls-key", "", "its key's `FILE`")
	return verb
}

func (b *broker) options() (*server.Options, error) {
	o := &server.Options{
		JetStream: true, StoreDir: b.dir, SyncInterval: syncEvery, SyncAlways: b.fsync, MaxPayload: int32(b.payload), NoSigs: true,
		Authorization: os.Getenv("NATS_TOKEN"), Username: os.Getenv("NATS_USER"), Password: os.Getenv("NATS_PASSWORD"),
	}
	name, port, err := net.SplitHostPort(b.listen)
	number, bad := strconv.ParseUint(port, 10, 16)
	switch {
	case err != nil || bad != nil || strings.Contains(name, "@"):
		return nil, errors.New("--listen needs HOST:PORT, such as " + defaultAddress)
	case b.payload < 4<<10 || b.payload > store.MaxPayload:
		return nil, errors.New("--max-payload must be from 4K to 8M")
	case (o.Username == "") != (o.Password == ""):
		return nil, errors.New("$NATS_USER and $NATS_PASSWORD go together")
	case o.Username != "" && o.Authorization != "":
		return nil, errors.New("set $NATS_TOKEN or $NATS_USER, not both")
	case (b.cert == "") != (b.key == ""):
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	o.Host, o.Port = name, int(number)
	if number == 0 {
		o.Port = server.RANDOM_PORT
	}
	if name == "localhost" { // whatever a resolver would say
		o.Host = "127.0.0.1"
	}
	b.ownerOnly = o.Username == "" && o.Authorization == ""
	if b.ownerOnly && !net.ParseIP(o.Host).IsLoopback() {
		return nil, fmt.Errorf("%s is not loopback, and anyone who reached it could give the workers jobs: set credentials in $NATS_TOKEN, or $NATS_USER and $NATS_PASSWORD", b.listen)
	}
	if err := cmp.Or(checkFile("--tls-cert", b.cert), checkFile("--tls-key", b.key)); err != nil {
		return nil, err
	}
	if b.ownerOnly {
		key, err := ownerPublicKey()
		if err != nil {
			return nil, fmt.Errorf("making the key that keeps other users out: %w; set $NATS_TOKEN to do without it", err)
		}
		o.Nkeys = []*server.NkeyUser{{Nkey: key}}
	}
	if b.cert != "" {
		o.TLSConfig, err = server.GenTLSConfig(&server.TLSConfigOpts{CertFile: b.cert, KeyFile: b.key})
	}
	return o, err
}

func (b *broker) serve(ctx context.Context) error {
	o, err := b.options()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(b.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(b.dir, "lock")) // the server takes none
	if ok, err := lock.TryLock(); err != nil {
		return err
	} else if !ok {
		return fmt.Errorf("another server is using %s", b.dir)
	}
	defer lock.Close()

	s, err := server.NewServer(o)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	s.SetLogger(b, false, false)
	s.Start()
	defer s.WaitForShutdown()
	defer s.Shutdown()
	for len(b.fatal) == 0 && ctx.Err() == nil {
		if s.ReadyForConnections(100 * time.Millisecond) {
			b.say("listening on %s", s.ClientURL())
			break
		}
	}
	select {
	case err := <-b.fatal:
		return err
	case <-ctx.Done():
		return nil
	}
}

// A broker is the server's logger, and passes on only trouble.

func (b *broker) Tracef(string, ...any)  {}
func (b *broker) Debugf(string, ...any)  {}
func (b *broker) Noticef(string, ...any) {}

func (b *broker) Errorf(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !b.ownerOnly || !strings.Contains(text, server.ErrAuthentication.Error()) { // its owner tries without the key first
		b.say("%s", text)
	}
}

func (b *broker) Warnf(format string, args ...any) {
	if !strings.HasPrefix(format, "Plaintext passwords") { // it means in a file, and ours are in none
		b.say(format, args...)
	}
}

func (b *broker) Fatalf(format string, args ...any) {
	select {
	case b.fatal <- fmt.Errorf(format, args...):
	default:
	}
}
