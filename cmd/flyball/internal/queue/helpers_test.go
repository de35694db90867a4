package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/natstest"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/cli"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/clitest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // the tests mostly wait, so cores are no measure; -parallel still overrides it
	clitest.Main(m, func() int { return cli.Main(Command(), &cobra.Command{Use: "node", RunE: node}) })
}

// node is nats-server with a configuration file, as in a user's own cluster.
func node(_ *cobra.Command, args []string) error {
	o, err := server.ProcessConfigFile(args[0])
	if err != nil {
		return err
	}
	s, err := server.NewServer(o)
	if err != nil {
		return err
	}
	s.Start()
	for s.Healthz(&server.HealthzOptions{}).Error != "" || !s.JetStreamIsCurrent() {
		sleep(context.Background(), 10*firstLook)
	}
	fmt.Fprintln(os.Stderr, "listening on", s.ClientURL())
	s.WaitForShutdown()
	return nil
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type text struct {
	mu sync.Mutex
	b  strings.Builder
}

func (t *text) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.b.Write(p)
}

func (t *text) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.b.String()
}

// A site is a directory, and the server that verbs run there are pointed at.
type site struct {
	t        *testing.T
	dir, url string
	env      []string
}

// homeVariables are where os.UserConfigDir looks, on one system or another.
var homeVariables = []string{"HOME", "XDG_CONFIG_HOME", "AppData"}

// keyFile is where a server without credentials has put its owner's key.
func (s *site) keyFile() string {
	if runtime.GOOS == "darwin" {
		return filepath.Join(s.dir, "Library/Application Support/flyball/queue.nk")
	}
	return filepath.Join(s.dir, "flyball/queue.nk")
}

func (s *site) connect() *nats.Conn {
	return natstest.Connect(s.t, s.url, must(nats.NkeyOptionFromSeed(s.keyFile())))
}

func newSite(t *testing.T) *site {
	clitest.Need(t, "sh", "sleep")
	t.Parallel()
	return &site{t: t, dir: t.TempDir()}
}

// served returns a site with a server of its own.
func served(t *testing.T, flags ...string) *site {
	s := newSite(t)
	s.serve("127.0.0.1:0", flags...)
	return s
}

func (s *site) serve(address string, flags ...string) *process {
	p := s.start(append([]string{"queue", "serve", "--dir", "data", "--listen", address}, flags...)...)
	s.url = p.address()
	return p
}

type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr text
	wait           func() error
}

func (s *site) command(args ...string) *process {
	p := &process{Cmd: clitest.Command(s.t, args...), t: s.t}
	p.Env = slices.DeleteFunc(p.Env, func(v string) bool { return strings.HasPrefix(v, "NATS_") })
	// With no server of the test's, the URL is a bad one, so the default is never dialled.
	p.Env = append(append(p.Env, "NATS_URL="+cmp.Or(s.url, "none://"), "TMPDIR="+s.dir, "PARALLEL_SHELL=sh"), s.env...)
	for _, name := range homeVariables {
		p.Env = append(p.Env, name+"="+s.dir)
	}
	p.Dir, p.Stdout, p.Stderr, p.wait = s.dir, &p.stdout, &p.stderr, sync.OnceValue(p.Wait)
	return p
}

func (p *process) start() *process {
	if err := p.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = p.wait() })
	return p
}

func (s *site) start(args ...string) *process { return s.command(args...).start() }

// queue starts a verb of flyball queue.
func (s *site) queue(args ...string) *process { return s.start(append([]string{"queue"}, args...)...) }

func (s *site) submit(input string, flags ...string) *process {
	p := s.command(append([]string{"queue", "submit", "q"}, flags...)...)
	p.Stdin = strings.NewReader(input)
	return p.start()
}

var listening = regexp.MustCompile(`listening on (\S+)\n`)

func (p *process) address() string {
	natstest.Eventually(p.t, "it listens", func() bool { return listening.MatchString(p.stderr.String()) })
	return listening.FindStringSubmatch(p.stderr.String())[1]
}

func (p *process) kill() {
	_ = p.Process.Kill()
	_ = p.wait()
}

// want waits for an exit code, and for each of says in standard error. It returns standard output.
func (p *process) want(code int, says ...string) string {
	p.t.Helper()
	_ = p.wait()
	stderr := p.stderr.String()
	if p.ProcessState.ExitCode() != code || slices.ContainsFunc(says, func(s string) bool { return !strings.Contains(stderr, s) }) {
		p.t.Fatalf("%.80q: %v, want %d and %q in:\n%s", p.Args[1:], p.ProcessState, code, says, stderr)
	}
	return p.stdout.String()
}

func (p *process) prints(code int, want string, says ...string) {
	p.t.Helper()
	if got := p.want(code, says...); got != want {
		p.t.Errorf("%q printed %.2000q, want %.2000q", p.Args[1:], got, want)
	}
}

func (s *site) status() (st status) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(s.queue("status", "q", "--json").want(0)), &st); err != nil {
		s.t.Fatal(err)
	}
	return st
}

func (s *site) write(name, content string) {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// lines counts those of a file that jobs add to.
func (s *site) lines(name string) int {
	b, _ := os.ReadFile(filepath.Join(s.dir, name))
	return strings.Count(string(b), "\n")
}

// awaitRuns waits until n jobs have added a line to the file "ran".
func (s *site) awaitRuns(n int) {
	s.t.Helper()
	natstest.Eventually(s.t, fmt.Sprint(n, " jobs have begun"), func() bool { return s.lines("ran") >= n })
}

func numbers(from, to int) string {
	var b strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintln(&b, i)
	}
	return b.String()
}
