package run

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
)

// A halt says when to stop early. The zero value never does.
type halt struct {
	now     bool   // end the running jobs too
	on      string // "fail", "success" or "done"
	count   int
	percent float64 // of all jobs, in place of count
}

var (
	haltForm   = regexp.MustCompile(`^(now|soon),(fail|success|done)=(?:([0-9]{1,9})|([0-9]{1,3}(?:\.[0-9]+)?)%)$`)
	shortHalts = map[string]string{
		"1": "soon,fail=1", "soon": "soon,fail=1", "-1": "soon,success=1",
		"2": "now,fail=1", "now": "now,fail=1", "-2": "now,success=1",
	}
)

func parseHalt(s string) (h halt, err error) {
	if s == "never" || s == "0" {
		return h, nil
	}
	s = cmp.Or(shortHalts[s], s)
	if !strings.Contains(s, ",") && strings.HasSuffix(s, "%") {
		s = "soon,fail=" + s
	}
	if m := haltForm.FindStringSubmatch(s); m != nil {
		h.now, h.on = m[1] == "now", m[2]
		h.count, _ = strconv.Atoi(m[3])             // one of the two
		h.percent, _ = strconv.ParseFloat(m[4], 64) // is empty
	}
	if h.count == 0 && h.percent == 0 || h.percent > 100 {
		return h, errors.New("want never, or such as now,fail=1 or soon,success=20%")
	}
	return h, nil
}

// A tally counts the jobs that have ended.
type tally struct{ done, failed, total int }

// reached counts a job that ended with status. It reports whether the job is of
// the kind that h watches, whether to stop, and with what exit code.
func (h halt) reached(t *tally, status int) (watched, stop bool, code int) {
	t.done++
	if status != 0 {
		t.failed++
	}
	var n int
	switch {
	case h.on == "done":
		n = t.done
	case h.on == "fail" && status != 0:
		n = t.failed
	case h.on == "success" && status == 0:
		n = t.done - t.failed
	default:
		return false, false, 0
	}
	switch {
	case n < h.count, float64(n)*100 < h.percent*float64(t.total):
		return true, false, 0
	case h.on == "success":
		return true, true, 0
	case h.percent > 0:
		return true, true, int(math.Ceil(100 * float64(t.failed) / float64(max(t.total, t.done))))
	case h.count == 1:
		return true, true, status
	}
	return true, true, min(t.failed, exit.ManyFailed)
}

// verb says what a watched job did.
func (h halt) verb() string {
	return map[string]string{"fail": "failed", "success": "succeeded", "done": "ended"}[h.on]
}
