package queue

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/natstest"
)

func TestKillingLosesNoJob(t *testing.T) {
	if testing.Short() {
		t.Skip("waits out ack timers and elections")
	}
	t.Parallel()
	t.Run("server", func(t *testing.T) { killServer(newSite(t)) })
	t.Run("node", func(t *testing.T) { killNode(newSite(t)) })
}

// crash kills a worker and calls outage, with jobs running and a submit under way.
func (s *site) crash(outage func()) {
	const n = 120
	submit := s.command("queue", "submit", "q")
	input := must(submit.StdinPipe())
	submit.start()
	fmt.Fprint(input, numbers(1, n/2))
	var workers []*process
	for range 3 {
		workers = append(workers, s.queue("work", "q", "--drain", "--max-jobs", "4", "--", "echo >> ran; sleep 0.3; echo {}"))
	}
	s.awaitRuns(n / 4)
	began := time.Now()
	workers[0].kill()
	outage()
	fmt.Fprint(input, numbers(n/2+1, n))
	_ = input.Close()

	submit.want(0, fmt.Sprint("added ", n))
	workers[1].want(0)
	workers[2].want(0)
	s.t.Logf("every job had ended %.1f s after the kill, in %d runs of %d jobs", time.Since(began).Seconds(), s.lines("ran"), n)
	s.queue("results", "q").prints(0, numbers(1, n))
	if st := s.status(); st.Submitted != n || st.Succeeded != n {
		s.t.Errorf("%+v", st)
	}
}

func killServer(s *site) {
	server := s.serve("127.0.0.1:0")
	s.crash(func() {
		server.kill()
		time.Sleep(time.Second)
		s.serve(strings.TrimPrefix(s.url, "nats://"))
	})
}

func killNode(s *site) {
	var routes, urls []string
	var reserved []net.Listener
	for i := range 3 {
		reserved = append(reserved, must(net.Listen("tcp", "127.0.0.1:0")))
		routes = append(routes, fmt.Sprintf(`"nats://%s"`, reserved[i].Addr()))
	}
	nodes := map[string]*process{}
	for i, l := range reserved {
		name := fmt.Sprint("n", i)
		s.write(name, fmt.Sprintf("server_name: %s\nlisten: 127.0.0.1:-1\njetstream {store_dir: %[1]s-data}\ncluster {name: c, listen: %q, routes: [%s]}\n",
			name, l.Addr(), strings.Join(routes, ",")))
		_ = l.Close()
		nodes[name] = s.start("node", name)
	}
	for _, n := range nodes {
		urls = append(urls, n.address())
	}
	s.url = strings.Join(urls, ",")
	js := must(jetstream.New(natstest.Connect(s.t, s.url)))
	s.crash(func() {
		jobs := must(js.Stream(s.t.Context(), "flyball-jobs-q")).CachedInfo()
		if jobs.Config.Replicas != 3 {
			s.t.Errorf("%d replicas", jobs.Config.Replicas)
		}
		nodes[jobs.Cluster.Leader].kill()
	})
}
