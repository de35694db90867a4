package queue

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
)

func TestRetryRunsFailedJobsWhole(t *testing.T) {
	s := served(t)
	s.submit("name\tsize\nbox\t3\nbag\t4\ncan\t5\n", "--header", ":").want(0)
	s.queue("work", "q", "--drain", "--", "echo old {name}; [ {size} = 4 ]").want(0)
	s.queue("retry", "q").want(0, "put 2 failed jobs back")
	s.queue("retry", "q").want(0, "put 0 failed jobs back")
	if st := s.status(); st.Submitted != 3 || st.Waiting != 2 || st.Failed != 0 {
		t.Errorf("%+v", st)
	}
	s.queue("work", "q", "--drain", "--", "echo {#} {name} {size}; [ {size} = 3 ]").want(0)
	s.queue("results", "q").prints(1, "1 box 3\nold bag\n3 can 5\n")

	s.queue("work", "q", "--", "echo last {name}")
	s.queue("retry", "q").want(0, "put 1 failed job back")
	s.queue("results", "q", "--wait").prints(0, "1 box 3\nold bag\nlast can\n")
	s.queue("retry", "other").want(exit.Trouble, "no such queue")
}

// However slow the machine, the starts can't be closer together than the rate has them.
func TestTheRateIsTheFleetsAndCountsRetries(t *testing.T) {
	s := served(t)
	s.queue("work", "q", "--rate", "10", "--", "echo").want(exit.Trouble, "not a rate")
	s.submit(numbers(1, 10)).want(0)
	began := time.Now()
	var workers []*process
	for range 3 {
		workers = append(workers, s.queue("work", "q", "--drain", "--rate", "10/s", "--retries", "3", "--", "echo {} >> ran; false"))
	}
	s.awaitRuns(30)
	if took := time.Since(began); took < 2900*time.Millisecond {
		t.Errorf("30 attempts began within %v", took)
	}
	for _, w := range workers {
		w.want(0)
	}
}

func TestJobsThatWaitForATurnGoBack(t *testing.T) {
	s := served(t)
	s.submit(numbers(1, 3)).want(0)
	w := s.queue("work", "q", "-j3", "--rate", "1/h", "--grace", "1h", "--", "echo {} >> ran")
	s.awaitRuns(1)
	if err := w.Process.Signal(syscall.SIGTERM); err != nil {
		t.Skip(err)
	}
	_ = w.wait()
	if ran := s.lines("ran"); ran != 1 {
		t.Errorf("%d jobs ran", ran)
	}
	s.queue("work", "q", "--drain", "--rate", "50/s", "--", "echo {} >> ran").want(0)
	if st := s.status(); s.lines("ran") != 3 || st.Failed != 0 {
		t.Errorf("%d jobs ran: %+v", s.lines("ran"), st)
	}
}

func TestJobsAreNotGivenTheCredentials(t *testing.T) {
	s := newSite(t)
	s.env = []string{"NATS_TOKEN=s3cret"}
	s.serve("127.0.0.1:0")
	s.submit("a\n").want(0)
	plain := s.url
	s.url = strings.Replace(s.url, "//", "//s3cret@", 1)
	s.env = []string{"NATS_PASSWORD=s3cret", "NATS_JWT=s3cret", "NATS_SERVER=me:s3cret/x@host", "BROKER=" + s.url, "NATS_SUBJECT=kept"}
	s.queue("work", "q", "--drain", "--", "env | grep -e ^NATS -e s3cret; : {}").want(0)
	env := s.queue("results", "q").want(0)
	if strings.Contains(env, "s3cret") || !strings.Contains(env, "NATS_URL="+plain+"\n") || !strings.Contains(env, "NATS_SUBJECT=kept") {
		t.Error(env)
	}

	s.url, s.env = plain, []string{"NATS_TOKEN=s3cret"}
	s.submit("b\n").want(0)
	s.queue("work", "q", "--drain", "--", "env | grep -e ^NATS -e s3cret; : {}").want(0)
	if env := s.queue("results", "q").want(0); strings.Contains(env, "s3cret") {
		t.Error(env)
	}
}

func TestMessagesRepeatNoMisplacedSecret(t *testing.T) {
	s := served(t)
	for _, args := range []string{
		"status q --creds s3cret", "status q --tls-cert s3cret --tls-key s3cret", "status q -server=nats://me:s3cret@localhost",
		"nats://me:s3cret@localhost", "serve --dir d --listen s3cret@localhost:1",
	} {
		p := s.queue(strings.Fields(args)...)
		if err := p.wait(); err == nil || strings.Contains(p.stderr.String(), "s3cret") {
			t.Errorf("%s: %v: %s", args, err, p.stderr.String())
		}
	}
}

func TestAWorkerThatCannotRunItsCommandLeavesTheJobs(t *testing.T) {
	s := served(t)
	s.submit("1\n").want(0)
	s.write("script", "echo")
	s.queue("work", "q", "--drain", "--", "./script").want(exit.Trouble, "exited with 126", "./script")
	s.submit(numbers(2, 60)).want(0)
	s.queue("work", "q", "--drain", "-j1", "--", "no-such-program").want(exit.Trouble, "left for other workers", "not found")
	if st := s.status(); st.Waiting != 60 {
		t.Errorf("%+v", st)
	}
	// These are the jobs' own failures, as others get further.
	s.queue("work", "q", "--drain", "-j1", "--", "[ {} -gt 2 ] || exit 127; echo {}").want(0)
	s.queue("results", "q").prints(2, numbers(3, 60), "failed with code 127")

	s.submit(numbers(1, 500)).want(0)
	s.queue("work", "q", "--", "no-such-program").want(exit.Trouble, "left for other workers")
	if st := s.status(); st.Waiting != 500 {
		t.Errorf("%+v", st)
	}
}

func TestTheLastJobsMayReallyExitWith127(t *testing.T) {
	s := served(t)
	s.submit("a\nb\n").want(0)
	for _, command := range []string{"exit 127; : {}", "another-typo", "exit 127; : {}"} {
		s.queue("work", "q", "--drain", "--", command).want(exit.Trouble, "left for other workers")
	}
	third := s.queue("work", "q", "--", "exit 127; : {}")
	s.queue("results", "q", "--wait").want(2, "failed with code 127")

	// It has still not shown that it can run anything.
	s.submit("c\n").want(0)
	third.want(exit.Trouble, "counts as the jobs' failure", "left for other workers")
	if st := s.status(); st.Failed != 2 || st.Waiting != 1 {
		t.Errorf("%+v", st)
	}
}

func TestADeadWorkersOutputIsDroppedWhenItsJobEnds(t *testing.T) {
	s := served(t)
	s.submit("a\n").want(0)
	s.status()
	q := must(store.Open(t.Context(), s.connect(), "q", store.Read))
	msg := must(q.Consumers[0].Next())
	write := func(w io.Writer) error {
		_, err := io.WriteString(w, "half")
		return err
	}
	must(q.StoreParts(t.Context(), must(q.Identify(msg)), write, write))
	if err := msg.Nak(); err != nil { // in place of the wait for its ack timer
		t.Fatal(err)
	}
	s.queue("work", "q", "--drain", "--", "printf '%600000s' {}").want(0)
	output := must(must(jetstream.New(q.Conn)).Stream(t.Context(), "flyball-output-q"))
	if n := output.CachedInfo().State.Msgs; n != 2 {
		t.Errorf("%d parts", n)
	}
	s.queue("results", "q").prints(0, fmt.Sprintf("%600000s", "a"))
}

func TestAnInputThatCannotBePassedIsTheJobsFailure(t *testing.T) {
	s := served(t)
	s.submit("a\x00b\n").want(0)
	s.queue("work", "q", "--drain", "--", "echo").want(0)
	s.queue("results", "q").want(1, "code 126")
}

func TestAJobDoesNotRunWithACellMissing(t *testing.T) {
	s := served(t)
	s.submit("n,dir\n1,a\n2,\n3\n", "--header", ":", "--colsep", ",").want(0)
	s.submit("n,Dir\n4,d\n", "--header", ":", "--colsep", ",").want(0)
	s.submit("n,dir\n5,\n", "--header", ":", "--colsep", ",", "--allow-empty").want(0)
	s.submit("6,f\n", "--colsep", ",").want(0)
	s.queue("work", "q", "--drain", "--", "echo work/{dir}").want(0)
	s.queue("results", "q").prints(4, "work/a\nwork/\n", "uses {dir}", "--allow-empty", "Dir", "without --header")
}

func TestAnInputNeverChoosesTheProgram(t *testing.T) {
	s := served(t)
	s.submit("tool\ntouch\n", "--header", ":").want(0)
	for _, args := range [][]string{
		{"-I", "@", "--", "@ owned"}, {"--", "{tool} owned"}, {"--", "true; {tool} owned"}, {"--", "env {} owned"}, {"--", "sh -c"},
	} {
		s.queue(append([]string{"work", "q", "--drain"}, args...)...).want(exit.Trouble, "never run as commands")
	}
	if _, err := os.Stat(s.dir + "/owned"); err == nil || s.status().Waiting != 1 {
		t.Errorf("%v, %+v", err, s.status())
	}
}

func TestPastThePayloadLimit(t *testing.T) {
	s := served(t, "--max-payload", "8K")
	s.submit("1\n"+strings.Repeat("9", 9000)+"\n5000\n30000\n").want(exit.Trouble, "input 2 ", "payload limit", "added 3 jobs")
	s.write("job", `yes é | head -n $1; yes no | head -n $1 >&2; printf '\377' >&2`)
	s.queue("work", "q", "--drain", "--max-output", "64K", "--keep-large", "big", "--", "sh job").want(0, "job 3:")
	s.queue("results", "q", "--tag").prints(1, "1\té\n"+strings.Repeat("5000\té\n", 5000), strings.Repeat("5000\tno\n", 5000), "--max-output", "flyball-q-3-")
	if kept := must(filepath.Glob(s.dir + "/big/*/stdout")); len(kept) != 1 || len(must(os.ReadFile(kept[0]))) != 90000 {
		t.Errorf("kept %q", kept)
	}
	var got struct {
		Stdout string `json:"stdout"`
		Stderr []byte `json:"stderr_base64"`
	}
	line := strings.Split(s.queue("results", "q", "--json").want(1), "\n")[1]
	if err := json.Unmarshal([]byte(line), &got); err != nil || got.Stdout != strings.Repeat("é\n", 5000) || string(got.Stderr) != strings.Repeat("no\n", 5000)+"\xff" {
		t.Errorf("%v: %.300s", err, line)
	}
}

func FuzzJSONIsTheSameInPieces(f *testing.F) {
	for _, text := range []string{"", "a\"\n<", "é€😀", "\xe2\x82", "\xf0\x9f\xe2\x82\xac\xff"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want := fmt.Sprintf(`,"x":%s`, must(json.Marshal(text)))
		if !utf8.ValidString(text) {
			want += fmt.Sprintf(`,"x_base64":%s`, must(json.Marshal([]byte(text))))
		}
		var got strings.Builder
		w := bufio.NewWriter(&got)
		err := writeField(w, "x", iotest.OneByteReader(strings.NewReader(text)), strings.NewReader(text))
		_ = w.Flush()
		if err != nil || got.String() != want {
			t.Errorf("got %s, %v; want %s", &got, err, want)
		}
	})
}
