package queue

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/natstest"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
)

// This stops short of listening, so that a broken guard opens no port.
func TestOnlyLoopbackIsServedWithoutCredentials(t *testing.T) {
	for _, name := range []string{"NATS_TOKEN", "NATS_USER", "NATS_PASSWORD"} {
		t.Setenv(name, "")
	}
	for _, name := range homeVariables {
		t.Setenv(name, t.TempDir())
	}
	for address, allowed := range map[string]bool{
		defaultAddress: true, "localhost:1": true, "[::1]:1": true,
		":1": false, "0.0.0.0:1": false, "[::]:1": false, "192.0.2.1:1": false, "example.com:1": false,
	} {
		b := broker{listen: address, payload: 1 << 20}
		if _, err := b.options(); (err == nil) != allowed || !allowed && !strings.Contains(err.Error(), "credentials") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestWithNoCredentialsOnlyTheOwnerIsServed(t *testing.T) {
	owner := newSite(t)
	server := owner.serve("127.0.0.1:0")
	owner.submit("a\n").want(0)
	if said := server.stderr.String(); strings.Count(said, "\n") != 1 {
		t.Errorf("the server said:\n%s", said)
	}
	if mode := must(os.Stat(owner.keyFile())).Mode(); mode&0o077 != 0 && runtime.GOOS != "windows" {
		t.Errorf("the key's mode is %v", mode)
	}

	other := &site{t: t, dir: t.TempDir(), url: owner.url}
	other.submit("b\n").want(exit.Trouble, "refused the credentials")
	other.serve("127.0.0.1:0") // which gives that user a key too
	other.submit("b\n", "--server", owner.url).want(exit.Trouble, "refused the credentials")
	other.submit("b\n", "--server", owner.url, "--nkey", owner.keyFile()).want(0)
}

func TestWrongAddressesAndCredentials(t *testing.T) {
	s := newSite(t)
	s.env = []string{"NATS_USER=me", "NATS_PASSWORD=s3cret/right"}
	s.serve("127.0.0.1:0")
	s.queue("serve", "--dir", "data", "--listen", "127.0.0.1:0").want(exit.Trouble, "another server is using")
	host := strings.TrimPrefix(s.url, "nats://")
	s.queue("serve", "--dir", "other", "--listen", host).want(exit.Trouble, "address already in use")
	s.submit("a\n").want(0)
	if help := s.queue("work", "--help").want(0); strings.Contains(help, "s3cret") {
		t.Error(help)
	}

	closed := must(net.Listen("tcp", "127.0.0.1:0"))
	_ = closed.Close()
	s.env = nil
	for url, want := range map[string]string{
		host:                                  "refused the credentials",
		"me:s3cret@" + host:                   "refused the credentials",
		"nats://s3cret@" + host:               "refused the credentials",
		"me:s3cret/right@" + host:             "percent-encode",
		"me:s3cret@" + closed.Addr().String(): "no server answers at " + closed.Addr().String(),
	} {
		p := s.submit("b\n", "--server", url)
		p.want(exit.Trouble, want)
		if strings.Contains(p.stderr.String(), "s3cret") {
			t.Error(p.stderr.String())
		}
	}
	s.url = "me:s3cret%2Fright@" + host
	if s.status().Submitted != 1 {
		t.Errorf("%+v", s.status())
	}
}

// certify writes a certificate for loopback, which is its own authority.
func (s *site) certify() {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	c := &x509.Certificate{IPAddresses: []net.IP{{127, 0, 0, 1}}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	s.write("cert", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, c, c, key.Public(), key))})))
	s.write("key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})))
}

func TestServingTLS(t *testing.T) {
	s := newSite(t)
	s.certify()
	s.env = []string{"NATS_TOKEN=s3cret"}
	s.serve("127.0.0.1:0", "--tls-cert", "cert", "--tls-key", "key")
	s.submit("a\n").want(exit.Trouble, "certificate")
	s.submit("a\n", "--tls-ca", "cert").want(0)
}

func TestAServerThatWantsAKeyAndACertificate(t *testing.T) {
	s := newSite(t)
	s.certify()
	user := must(nkeys.CreateUser())
	s.write("seed", string(must(user.Seed())))
	s.url = natstest.Start(t, &server.Options{
		Nkeys:     []*server.NkeyUser{{Nkey: must(user.PublicKey())}},
		TLSConfig: must(server.GenTLSConfig(&server.TLSConfigOpts{CertFile: s.dir + "/cert", KeyFile: s.dir + "/key", CaFile: s.dir + "/cert", Verify: true})),
	}).ClientURL()
	s.env = []string{"NATS_CA=cert"}
	s.submit("a\n", "--nkey", "seed").want(exit.Trouble, "connecting to")
	s.submit("a\n", "--tls-cert", "cert", "--tls-key", "key").want(exit.Trouble, "refused the credentials")
	s.submit("a\n", "--tls-cert", "cert", "--tls-key", "key", "--nkey", "seed").want(0)
}

func TestAServerWithAnOperator(t *testing.T) {
	s := newSite(t)
	operator, system, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	id := func(k nkeys.KeyPair) string { return must(k.PublicKey()) }
	claims := jwt.NewAccountClaims(id(account))
	claims.Limits.DiskStorage = jwt.NoLimit
	s.write("conf", fmt.Sprintf("listen: 127.0.0.1:-1\njetstream {store_dir: data}\noperator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload {%[2]s: %q, %s: %q}\n",
		must(jwt.NewOperatorClaims(id(operator)).Encode(operator)), id(system), must(jwt.NewAccountClaims(id(system)).Encode(operator)),
		id(account), must(claims.Encode(operator))))
	s.write("creds", string(must(jwt.FormatUserConfig(must(jwt.NewUserClaims(id(user)).Encode(account)), must(user.Seed())))))
	s.url = s.start("node", "conf").address()
	s.submit("a\n").want(exit.Trouble, "refused the credentials")
	s.submit("a\n", "--creds", "creds").want(0)
}
