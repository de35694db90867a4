//go:build unix

package queue

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/natstest"
	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// restart stops a server, calls meanwhile, and starts another in its place.
func (s *site) restart(server *process, meanwhile func()) *process {
	check(s.t, server.Process.Signal(syscall.SIGTERM))
	server.want(0)
	meanwhile()
	return s.serve(strings.TrimPrefix(s.url, "nats://"))
}

func TestAWorkerThatOutlivesItsQueue(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*site, *process){
		"deleted": func(s *site, _ *process) { s.queue("delete", "q", "--force").want(0) },
		"emptied": func(s *site, server *process) {
			s.restart(server, func() { check(s.t, os.RemoveAll(s.dir+"/data")) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			server := s.serve("127.0.0.1:0")
			s.submit("old1\nold2\nold3\n").want(0)
			sleeper := s.queue("work", "q", "-j3", "--", "echo >> ran; until [ -e go ]; do sleep 0.05; done; echo {}")
			s.awaitRuns(3)
			check(t, sleeper.Process.Signal(syscall.SIGSTOP))
			lose(s, server)
			s.submit("a\nb\nc\n").want(0)
			s.write("go", "")
			check(t, sleeper.Process.Signal(syscall.SIGCONT))
			results := must(must(jetstream.New(s.connect())).Stream(t.Context(), "flyball-results-q"))
			natstest.Eventually(t, "it has stored a result or left", func() bool {
				return must(results.Info(t.Context())).State.LastSeq > 0 || strings.Contains(sleeper.stderr.String(), "deleted")
			})
			s.queue("work", "q", "--drain", "--", "echo").want(0)
			s.queue("results", "q").prints(0, "a\nb\nc\n")
			sleeper.kill()
		})
	}
}

// The totals are all as they should be, so only a reader of the results can tell.
func TestAStrayResultInPlaceOfALostOne(t *testing.T) {
	s := served(t)
	s.submit("a\n").want(0)
	s.status()
	q := must(store.Open(t.Context(), s.connect(), "q", store.Read))
	check(t, must(q.Consumers[0].Next()).DoubleAck(t.Context()))
	check(t, q.End(t.Context(), store.ID{Number: 1, Stored: 1}, store.Result{Stdout: []byte("old\n")}))
	s.queue("results", "q").prints(exitUnfinished, "")
	s.queue("work", "q", "--drain", "--", "echo").want(0)
	s.queue("results", "q").prints(0, "a\n")
}

// A power cut is played by putting back an older copy of some streams' messages.
func TestAStreamLosesItsTail(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		streams []string
		want    string
	}{
		"jobs":    {[]string{"jobs"}, "a new"},
		"results": {[]string{"results"}, "a b new"},
		"output":  {[]string{"output"}, "a b new"},
		"failed":  {[]string{"failed"}, "a b new"},
		"both":    {[]string{"jobs", "results"}, "a new"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			work := func(input string) {
				s.submit(input).want(0)
				s.queue("work", "q", "--drain", "--", "printf '%600000s\\n' {}; false").want(0)
			}
			messages := func(stream string) string {
				return filepath.Join(s.dir, "data/jetstream/$G/streams/flyball-"+stream+"-q/msgs")
			}
			server := s.serve("127.0.0.1:0")
			work("a\n")
			server = s.restart(server, func() {
				for _, stream := range c.streams {
					check(t, os.CopyFS(filepath.Join(s.dir, stream), os.DirFS(messages(stream))))
				}
			})
			work("b\n")
			s.restart(server, func() {
				for _, stream := range c.streams {
					check(t, os.RemoveAll(messages(stream)))
					check(t, os.Rename(filepath.Join(s.dir, stream), messages(stream)))
				}
			})
			work("new\n")
			n := len(strings.Fields(c.want))
			if got := strings.Join(strings.Fields(s.queue("results", "q").want(n)), " "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if st := s.status(); st.Failed != int64(n) || st.Succeeded != 0 || st.Waiting != 0 {
				t.Errorf("%+v", st)
			}
		})
	}
}
