package explain

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/pprof"
	"runtime/trace"
	"strings"
	"testing"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence"
	"github.com/flyball-go/flyball/cmd/flyball/internal/explain/verdict"
)

func TestTraceURL(t *testing.T) {
	for address, want := range map[string]string{
		"http://h:1":                               "http://h:1/debug/pprof/trace?seconds=3",
		"http://h/?seconds=0.5":                    "http://h/debug/pprof/trace?seconds=0.5",
		"https://me:key@h/app/":                    "https://me:key@h/app/debug/pprof/trace?seconds=3",
		"http://h/debug/pprof/":                    "http://h/debug/pprof/trace?seconds=3",
		"http://h/admin/pprof/profile?seconds=30":  "http://h/admin/pprof/trace?seconds=30",
		"http://h/elsewhere/trace?token=t&seconds": "",
		"http://h/elsewhere/trace?token=t":         "http://h/elsewhere/trace?seconds=3&token=t",
		"http://h?seconds=NaN":                     "",
		"http://h?seconds=1e9":                     "",
		"http://":                                  "",
		"http://h:port":                            "",
	} {
		if u, _, err := traceURL(address); (err != nil) != (want == "") || err == nil && u.String() != want {
			t.Errorf("%s gave %v and %v, want %q", address, u, err, want)
		}
	}
}

func TestAnAddressThatGivesNoTrace(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/busy/trace", pprof.Trace)
	mux.HandleFunc("/app/", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") })
	mux.HandleFunc("/private/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	mux.HandleFunc("/dying/", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	server := httptest.NewServer(mux)
	defer server.Close()
	if err := trace.Start(io.Discard); err == nil {
		defer trace.Stop()
	}
	for path, want := range map[string]string{
		"/": "is not found", "/app": "other than an execution trace", "/private": "403 Forbidden", "/busy/trace": "already enabled", "/dying": "EOF",
	} {
		_, _, err := Files(strings.Replace(server.URL, "//", "//me:s3cret@", 1) + path + "?token=s3cret")
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), server.URL) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s gave %v, want %q", path, err, want)
		}
	}
}

func TestAClippedTraceIsNotCalledDamaged(t *testing.T) {
	var e evidence.Evidence
	if err := e.ReadTrace("The trace", strings.NewReader(captured(t, "sleep.trace.gz")+"\x01\x02\x03"), true); err != nil {
		t.Fatal(err)
	}
	if r := verdict.Of(&e); r.Verdict != verdict.Waiting || len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "too large") {
		t.Errorf("got %v", r)
	}
}
