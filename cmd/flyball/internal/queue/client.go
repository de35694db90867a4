package queue

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
)

const (
	defaultAddress = "127.0.0.1:4222"

	// redial is the wait between attempts to reach a server that was lost.
	redial = 500 * time.Millisecond

	// ping is how often a silent server is asked if it is there; two unanswered end
	// the connection. Longer than the ack timer would run jobs twice for nothing.
	ping = 3 * time.Second
)

// A client is how a verb reaches the server.
type client struct {
	voice
	server, creds, nkey, ca, cert, key string
	reconnected                        atomic.Pointer[time.Time]
}

// register leaves the environment out of the defaults, which --help prints.
func (c *client) register(fs *pflag.FlagSet) {
	fs.StringVar(&c.server, "server", "", "the server's `URL`, or several with commas ($NATS_URL, or "+defaultAddress+")")
	fs.StringVar(&c.creds, "creds", "", "log in with a NATS credentials `FILE` ($NATS_CREDS)")
	fs.StringVar(&c.nkey, "nkey", "", "log in with the seed in `FILE` ($NATS_NKEY)")
	fs.StringVar(&c.ca, "tls-ca", "", "use TLS, and trust the authority in `FILE` ($NATS_CA)")
	fs.StringVar(&c.cert, "tls-cert", "", "present the certificate in `FILE` ($NATS_CERT)")
	fs.StringVar(&c.key, "tls-key", "", "its key's `FILE` ($NATS_KEY)")
}

// open connects and opens a queue. The caller closes its Conn.
func (c *client) open(verb *cobra.Command, name string, mode store.Mode) (*store.Queue, error) {
	c.verb = verb.CommandPath()
	nc, err := c.connect()
	if err != nil {
		return nil, err
	}
	q, err := store.Open(verb.Context(), nc, name, mode)
	if err != nil {
		nc.Close()
	}
	return q, err
}

// starting is how long a server that was started just before us gets to listen.
// Longer is slower to report a wrong address.
const starting = 2 * time.Second

func (c *client) urls() string { return cmp.Or(c.server, os.Getenv("NATS_URL"), defaultAddress) }

func (c *client) connect() (*nats.Conn, error) {
	urls := c.urls()
	hosts, err := hostsOf(urls)
	if err != nil {
		return nil, err
	}
	opts, err := c.credentials()
	if err != nil {
		return nil, err
	}
	opts = append(opts,
		nats.Name(c.verb), nats.Timeout(5*time.Second), nats.PingInterval(ping), nats.MaxReconnects(-1), nats.ReconnectWait(redial),
		nats.ReconnectBufSize(-1), // what was to be sent in an outage is stale after it
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.warn(err) }),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				c.warn(fmt.Errorf("lost the server, and will keep trying: %w", err))
			}
		}),
		nats.ReconnectHandler(func(nc *nats.Conn) {
			c.reconnected.Store(new(time.Now()))
			c.say("reached the server at %s", nc.ConnectedAddr())
		}),
	)
	nc, err := nats.Connect(urls, opts...)
	for began := time.Now(); errors.Is(err, nats.ErrNoServers) && time.Since(began) < starting; {
		time.Sleep(starting / 20)
		nc, err = nats.Connect(urls, opts...)
	}
	if errors.Is(err, nats.ErrAuthorization) { // as by a flyball queue serve that has no credentials
		if owner, missing := asOwner(); missing == nil {
			if nc, err := nats.Connect(urls, append(opts, owner)...); err == nil {
				return nc, nil
			}
		}
	}
	switch {
	case errors.Is(err, nats.ErrAuthorization):
		return nil, fmt.Errorf("the server at %s refused the credentials, or needs some: see 'flyball queue --help'", hosts)
	case errors.Is(err, nats.ErrNoServers):
		return nil, fmt.Errorf("no server answers at %s: check --server, or start one with 'flyball queue serve'", hosts)
	case err != nil:
		return nil, fmt.Errorf("connecting to %s: %w", hosts, err)
	}
	return nc, nil
}

// steady reports whether the connection has lasted long enough for the other
// clients of a restarted server to be back as well.
func (c *client) steady() bool {
	at := c.reconnected.Load()
	return at == nil || time.Since(*at) > 6*redial
}

func (c *client) credentials() (opts []nats.Option, err error) {
	creds, ca := cmp.Or(c.creds, os.Getenv("NATS_CREDS")), cmp.Or(c.ca, os.Getenv("NATS_CA"))
	cert, key := cmp.Or(c.cert, os.Getenv("NATS_CERT")), cmp.Or(c.key, os.Getenv("NATS_KEY"))
	if err := cmp.Or(checkFile("--creds", creds), checkFile("--tls-ca", ca), checkFile("--tls-cert", cert), checkFile("--tls-key", key)); err != nil {
		return nil, err
	}
	if user := os.Getenv("NATS_USER"); user != "" {
		opts = append(opts, nats.UserInfo(user, os.Getenv("NATS_PASSWORD")))
	}
	if token := os.Getenv("NATS_TOKEN"); token != "" {
		opts = append(opts, nats.Token(token))
	}
	if creds != "" {
		opts = append(opts, nats.UserCredentials(creds))
	}
	if file := cmp.Or(c.nkey, os.Getenv("NATS_NKEY")); file != "" {
		opt, err := nats.NkeyOptionFromSeed(file)
		if err != nil { // whose text would repeat a seed that was given for the file
			return nil, errors.New("--nkey must name a readable file that holds a user's seed")
		}
		opts = append(opts, opt)
	}
	if ca != "" {
		opts = append(opts, nats.RootCAs(ca))
	}
	switch {
	case cert != "" && key != "":
		opts = append(opts, nats.ClientCert(cert, key))
	case cert != "" || key != "":
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	return opts, nil
}

// errBadURL repeats none of the URL, as there is no telling which part is secret.
var errBadURL = errors.New("the server's URL is not of the form [nats://][USER:PASSWORD@]HOST[:PORT]; percent-encode any punctuation in a password")

// hostsOf checks a list of URLs, and returns what can be shown of it.
func hostsOf(urls string) (string, error) {
	var hosts []string
	bare := false
	for text := range strings.SplitSeq(urls, ",") {
		text = strings.TrimSpace(text)
		if !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		u, err := url.Parse(text)
		if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return "", errBadURL
		}
		if bare && u.User != nil || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) { // a comma may have cut a password
			return "", errBadURL
		}
		hosts, bare = append(hosts, u.Host), u.User == nil
	}
	return strings.Join(hosts, ", "), nil
}
