package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball/flyhttp"
)

func TestLists(t *testing.T) {
	const clean = "[[{1 http://a/1} {3 http://A/2}] [{2 https://b/}]]"
	for list, want := range map[string]string{
		"http://a/1\nhttps://b/\nhttp://A/2":                       clean,
		"\ufeffhttp://a/1\r\nhttps://b/\r\nhttp://A/2\r\n\r\n":     clean,
		"\t \"http://a/1\"\t\n<https://b/>\u00a0\nHTTP://A/2\n# x": clean,
		"url\nhttp://a/":         `line 1: "url" does not start with http://`,
		"\nftp://a/":             `line 2: "ftp://a/" does not start with http://`,
		"http://a/\rhttp://b/\n": "has white space",
		"http://a:b/":            "is not a URL: invalid port",
		"http://a/" + strings.Repeat("x", maxURLBytes): "longer than 64 KiB",
	} {
		if hosts, err := readList(t.Context(), strings.NewReader(list)); !strings.Contains(fmt.Sprint(hosts, err), want) {
			t.Errorf("%.50q: got %v, %v; want %s", list, hosts, err, want)
		}
	}
}

func FuzzParseLine(f *testing.F) {
	f.Add(`"http://a/b?c#d"`)
	f.Fuzz(func(t *testing.T, text string) {
		if u, _ := parseLine(text); u != nil && (u.Host == "" || strings.ContainsAny(u.String(), "\t\r\n")) {
			t.Errorf("%q became %q, which would break the output's columns", text, u)
		}
	})
}

func TestEveryURLIsAccountedFor(t *testing.T) {
	var refused atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/busy" && !refused.Swap(true):
			w.WriteHeader(http.StatusTooManyRequests)
		case r.URL.Path == "/gone":
			w.WriteHeader(http.StatusNotFound)
		case r.URL.Path == "/torn":
			w.Header().Set("Content-Length", "100")
		}
		fmt.Fprint(w, r.URL.Path)
	}))
	defer server.Close()
	list, dir := filepath.Join(t.TempDir(), "list"), filepath.Join(t.TempDir(), "out")
	if err := os.WriteFile(list, []byte(strings.ReplaceAll("@/busy\n\n@/gone\n@/torn\n", "@", server.URL)), 0o600); err != nil {
		t.Fatal(err)
	}
	var stdout, stderr strings.Builder
	err := run(&fetcher{client: &http.Client{Transport: &flyhttp.Transport{}}, dir: dir, stdout: &stdout, stderr: &stderr}, list)
	got := strings.Join(slices.Sorted(strings.Lines(strings.ReplaceAll(stdout.String(), server.URL, ""))), "")
	if want := "1\t200\t5\t/busy\n3\t404\t0\t/gone\n4\tfailed\t5\t/torn\n"; got != want || fmt.Sprint(err) != "2 of 3 URLs failed" {
		t.Errorf("got %v and\n%s%s", err, got, &stderr)
	}
	saved, _ := os.ReadFile(filepath.Join(dir, "1"))
	if files, _ := os.ReadDir(dir); len(files) != 1 || string(saved) != "/busy" {
		t.Errorf("saved %v, the first with %q", files, saved)
	}
}

type base func(*http.Request) (*http.Response, error)

func (b base) RoundTrip(r *http.Request) (*http.Response, error) { return b(r) }

func TestSickHostsSlowNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var list strings.Builder
		for i := range 100 {
			fmt.Fprintf(&list, "http://sick%d/\n", i%20)
		}
		list.WriteString(strings.Repeat("http://well/\n", 500))
		hosts, _ := readList(t.Context(), strings.NewReader(list.String()))
		start := time.Now()
		var late atomic.Int64
		f := &fetcher{stdout: io.Discard, stderr: io.Discard, client: &http.Client{Transport: &flyhttp.Transport{
			Base: base(func(r *http.Request) (*http.Response, error) {
				if r.Host != "well" {
					return &http.Response{StatusCode: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {"5"}}}, nil
				}
				if time.Sleep(20 * time.Millisecond); time.Since(start) > time.Second {
					late.Add(1)
				}
				return &http.Response{StatusCode: http.StatusOK}, nil
			}),
		}}}
		if err := f.fetchAll(t.Context(), hosts); err != nil || late.Load() > 0 || f.ended != 600 || f.failed != 100 {
			t.Errorf("%d ended, %d failed and %d were late; error %v", f.ended, f.failed, late.Load(), err)
		}
	})
}

func TestPasswordIsSentAndNeverPrinted(t *testing.T) {
	var said strings.Builder
	f := &fetcher{stdout: &said, stderr: &said, client: &http.Client{Transport: &flyhttp.Transport{
		Base: base(func(r *http.Request) (*http.Response, error) {
			if _, password, _ := r.BasicAuth(); password != "secret" {
				t.Errorf("the password sent is %q", password)
			}
			switch r.URL.Path {
			case "/gone":
				return &http.Response{StatusCode: http.StatusNotFound}, nil
			case "/torn":
				return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))}, nil
			}
			return nil, io.ErrClosedPipe
		}),
	}}}
	for _, line := range []string{
		"http://me:secret@a/gone", "http://me:secret@a/torn", "http://me:secret@a/down",
		"ftp://me:secret@a/", "me:secret@a/", "http://me:secret@a/b c", "http://me:secret/x@a/",
	} {
		hosts, err := readList(t.Context(), strings.NewReader(line))
		fmt.Fprintln(&said, err, f.fetchAll(t.Context(), hosts))
	}
	if got := said.String(); strings.Contains(got, "secret") || strings.Count(got, "\thttp://me:xxxxx@a/") != 3 {
		t.Errorf("it said:\n%s", got)
	}
}
