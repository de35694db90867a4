package queue

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/natstest"
	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
)

func TestInputsStayBytesAndKeepTheirOrder(t *testing.T) {
	s := served(t)
	s.submit("\xef\xbb\xbfa b\r\n$(touch owned)\r\n").want(0, "added 2 jobs")
	s.submit("\xff\n'\x00", "-0").want(0, "added 1 job")
	s.submit("", ":::", "x", ":::", "1", "2").want(0)
	s.queue("results", "q").prints(exitUnfinished, "", "5 of 5 jobs have not ended")
	s.queue("work", "q", "--drain", "--record", "r.jsonl", "--", "printf '%s|' {#} {}").want(0)
	s.queue("results", "q").prints(0, "1|a b|2|$(touch owned)|3|\xff\n'|4|x|1|5|x|2|")
	if out := s.queue("results", "q", "--json").want(0); !strings.Contains(out, `"input_base64":["/won"]`) || s.lines("r.jsonl") == 0 {
		t.Errorf("got %s, and a recording of %d lines", out, s.lines("r.jsonl"))
	}

	s.submit("name\tsize\nbox\t3\n", "--header", ":").want(0)
	s.queue("delete", "q").want(exit.Trouble, "--force")
	s.queue("work", "q", "--drain", "--", "echo {size} {name}").want(0)
	if out := s.queue("results", "q", "--tag").want(0); !strings.HasSuffix(out, "box 3\t3 box\n") {
		t.Errorf("got %q", out)
	}
	s.queue("delete", "q").want(0)
	s.queue("results", "q").want(exit.Trouble, "no such queue")
}

func TestFailuresAreRetriedAndSetAside(t *testing.T) {
	s := served(t)
	s.submit("good\nbad\nbusy\nslow\n").want(0)
	s.write("job", `echo >> $1; n=$(wc -l < $1); echo $1 $n
case $1 in bad) echo oops >&2; exit 3;; busy) [ $n -gt 3 ] || exit 75;; slow) sleep 60;; esac`)
	s.queue("work", "q", "--drain", "--retries", "2", "--overload-exit", "75", "--timeout", "2", "--", "sh", "job").want(0)
	s.queue("results", "q").prints(2, "good 1\nbad 2\nbusy 4\nslow 2\n", "oops\n", `job 2 ("bad") failed with code 3`, "job 4 timed out")
	s.queue("results", "q", "--failed").prints(2, "bad 2\nslow 2\n")
	if st := s.status(); st.Succeeded != 2 || st.Failed != 2 || st.Waiting != 0 {
		t.Errorf("%+v", st)
	}
}

func TestDrainWaitsForASubmit(t *testing.T) {
	s := served(t)
	worker := s.queue("work", "q", "--drain", "--", "echo >> ran; echo {}")
	natstest.Eventually(t, "it waits", func() bool { return strings.Contains(worker.stderr.String(), "no jobs yet") })
	results, submit := s.queue("results", "q", "--wait"), s.command("queue", "submit", "q")
	input := must(submit.StdinPipe())
	submit.start()
	for i := 1; i <= 2; i++ {
		fmt.Fprintln(input, i)
		s.awaitRuns(i)
		sleep(t.Context(), lastLook)
	}
	_ = input.Close()
	worker.want(0)
	results.prints(0, "1\n2\n")

	s.queue("submit", "empty").want(0, "added 0 jobs")
	s.queue("work", "empty", "--drain", "--", "true").want(0)
}

func TestASignalGivesJobsBack(t *testing.T) {
	s := served(t)
	s.submit("a\n").want(0)
	worker := s.queue("work", "q", "--", "echo >> ran; sleep 60; : {}")
	s.awaitRuns(1)
	_ = worker.Process.Signal(syscall.SIGTERM)
	worker.want(-1)

	worker = s.queue("work", "q", "--grace", "1m", "--", "echo >> ran; sleep 1; echo {}")
	s.awaitRuns(2)
	_ = worker.Process.Signal(syscall.SIGTERM)
	worker.want(-1)
	s.queue("results", "q").prints(0, "a\n")
}

func TestStatusIsServed(t *testing.T) {
	s := served(t)
	s.submit(numbers(1, 500)).want(0)
	if out := s.queue("status", "q").want(0); !strings.Contains(out, "waiting         500") {
		t.Errorf("got %s", out)
	}
	url := s.queue("status", "q", "--listen", "127.0.0.1:0", "--min-replicas", "3", "--max-replicas", "3").address()
	for range 2 {
		s.queue("work", "q", "--max-jobs", "2", "--", "sleep 30; : {}")
	}
	get := func(path string) []byte {
		r, err := http.Get(url + path)
		if err != nil {
			t.Fatal(err)
		}
		defer r.Body.Close()
		return must(io.ReadAll(r.Body))
	}
	natstest.Eventually(t, "both workers are full", func() bool {
		var st status
		return json.Unmarshal(get("/"), &st) == nil && st.Workers == 2 && st.Running == 4 && st.Waiting == 496
	})
	q := must(store.Open(t.Context(), s.connect(), "q", store.Read))
	natstest.Eventually(t, "a worker has stored a sample", func() bool {
		samples := history(t.Context(), q, time.Now())
		return len(samples) > 0 && samples[len(samples)-1].Workers == 2
	})
	if got := string(get("/metrics")); !strings.Contains(got, `flyball_queue_replicas{queue="q"} 3`) {
		t.Errorf("got %s", got)
	}
}

func TestBadArguments(t *testing.T) {
	s := newSite(t)
	for args, want := range map[string]string{
		"work q":                               "give a command",
		"work q -- {}":                         "begin with a program",
		"work q -- {1} {2}":                    "begin with a program",
		"work -- echo":                         "name of a queue",
		"work q -- echo ::: a":                 "given to 'flyball queue submit'",
		"work q --max-slowdown 0.5 -- echo":    "want a factor above 1",
		"work q -j2 --max-jobs 3 -- echo":      "one or the other",
		"submit q echo":                        "inputs follow",
		"submit a.b":                           "a queue's name",
		"status ../x":                          "a queue's name",
		"status q --max-replicas 0":            "--max-replicas",
		"results q r":                          "one queue",
		"serve":                                "give --dir",
		"serve --dir d --listen 4222":          "HOST:PORT",
		"status q --server nats://u:a/b@[::1]": "percent-encode",
	} {
		s.queue(strings.Fields(args)...).want(exit.Trouble, want)
	}
}

func TestAResultThatCannotBeStoredLosesNoJob(t *testing.T) {
	s := served(t)
	s.submit("a\n").want(0)
	js := must(jetstream.New(s.connect()))
	config := must(js.Stream(t.Context(), "flyball-results-q")).CachedInfo().Config
	tight := config
	tight.MaxMsgSize = 1
	must(js.UpdateStream(t.Context(), tight))
	s.queue("work", "q", "--drain", "--", "echo").want(exit.Trouble, "storing the result of job 1")
	must(js.UpdateStream(t.Context(), config))
	s.queue("work", "q", "--drain", "--", "echo").want(0)
	s.queue("results", "q").prints(0, "a\n")
}

func TestStatusKnowsTheRecentPast(t *testing.T) {
	s := served(t)
	s.submit(numbers(1, 300)).want(0)
	q := must(store.Open(t.Context(), s.connect(), "q", store.Read))
	at := time.Now().Add(-time.Second).Format(time.RFC3339Nano)
	must(q.Bucket.Put(t.Context(), samplesKey, fmt.Appendf(nil, `{"at":%q,"submitted":300,"ended":0,"failed":0,"workers":2,"running":4,"limit":4}`, at)))
	if got := history(t.Context(), q, time.Now()); len(got) != 1 || got[0].Workers != 2 {
		t.Errorf("got %+v", got)
	}
	if got := history(t.Context(), q, time.Now().Add(time.Hour)); len(got) != 0 {
		t.Errorf("an hour later, got %+v", got)
	}
}
