package watch

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence/runtimelog"
)

// interval is the milliseconds between scheduler lines. A shorter one judges briefer
// programs, but the runtime stops scheduling while it writes each.
const interval = "20"

// Probe runs a program with its runtime's lines and its recording switched on, and a
// test binary with its trace too, and keeps them in dir.
func Probe(dir string, args []string, stdout io.Writer) (Ending, error) {
	log, err := os.CreateTemp(dir, fmt.Sprint(time.Now().UnixNano(), "-*.log"))
	if err != nil {
		return Ending{}, err
	}
	defer log.Close()
	running := filepath.Join(dir, fmt.Sprint(os.Getpid(), ".pid"))
	if err := os.WriteFile(running, nil, 0o600); err != nil {
		return Ending{}, err
	}
	defer os.Remove(running)

	args, finishTrace, err := traced(args, log.Name()+traceSuffix)
	if err != nil {
		return Ending{}, err
	}
	debug := parseDebug(os.Getenv("GODEBUG"))
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append(os.Environ(), "GODEBUG="+debug.withTraces(), ownDebug+"="+os.Getenv("GODEBUG"), "FLYBALL_RECORD="+filepath.Join(dir, recordingName))
	cmd.Stdin, cmd.Stdout = os.Stdin, stdout

	var logErr error
	keep := func(text []byte) {
		_, err := log.Write(text)
		logErr = cmp.Or(logErr, err)
	}
	s := &runtimelog.Sieve{Program: os.Stderr, Runtime: func(line []byte) {
		keep(line)
		if debug.asked(line) {
			_, _ = os.Stderr.Write(line)
		}
	}}
	sift := func(p []byte) { _, _ = s.Write(p) } // with nowhere to write, the program still runs
	if debug.on("scheddetail") || debug["gctrace"] > 1 {
		sift = func(p []byte) { // lines of other shapes, which the user wants to see
			keep(p)
			_, _ = os.Stderr.Write(p)
		}
	}
	ending, err := runSifted(cmd, sift)
	s.Flush()
	if err == nil && logErr != nil {
		fmt.Fprintln(os.Stderr, "flyball explain: some of the runtime's lines were lost:", logErr)
	}
	if traceErr := finishTrace(); err == nil && traceErr != nil {
		fmt.Fprintln(os.Stderr, "flyball explain: the trace was lost:", traceErr)
	}
	return ending, err
}

// debug is the numeric settings of the user's GODEBUG.
type debug map[string]int

func parseDebug(value string) debug {
	d := make(debug)
	for setting := range strings.SplitSeq(value, ",") {
		name, number, _ := strings.Cut(setting, "=")
		d[name], _ = strconv.Atoi(number)
	}
	return d
}

func (d debug) on(name string) bool { return d[name] > 0 }

// withTraces returns the user's GODEBUG with what it lacks. The last of a name counts.
func (d debug) withTraces() string {
	value := os.Getenv("GODEBUG")
	if !d.on("schedtrace") {
		value += ",schedtrace=" + interval
	}
	if !d.on("gctrace") {
		value += ",gctrace=1"
	}
	return strings.TrimPrefix(value, ",")
}

// asked reports whether the user switched on lines of this kind.
func (d debug) asked(line []byte) bool {
	if runtimelog.IsSample(line) {
		return d.on("schedtrace")
	}
	return d.on("gctrace")
}
