package explain

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func eachLine(f func(line string) string) func(string) string {
	return func(text string) string {
		var out strings.Builder
		for line := range strings.Lines(text) {
			out.WriteString(f(line))
		}
		return out.String()
	}
}

func prefixed(prefix string) func(string) string {
	return eachLine(func(line string) string { return prefix + line })
}

func replaced(pairs ...string) func(string) string {
	return func(text string) string {
		for pair := range slices.Chunk(pairs, 2) {
			text = regexp.MustCompile(pair[0]).ReplaceAllString(text, pair[1])
		}
		return text
	}
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	w.Close()
	return out.String()
}

func wide(order unicode.Endianness) func(string) string {
	return func(text string) string {
		text, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return text
	}
}

// How the lines of older versions differ, by runtime/proc.go and runtime/mgc.go.
var (
	noTicks    = []string{` schedticks=\[.*?\]`, "", `\[ ([\d ]*) \]`, "[$1]"}
	noSpinning = append([]string{` needspinning=\d+`, ""}, noTicks...)
	noStacks   = append([]string{`\d+ MB stacks, \d+ MB globals, `, ""}, noSpinning...)
)

// These lose nothing.
var shapes = map[string]func(string) string{
	"own output": eachLine(func(line string) string {
		return "2026/01/02 gc 5 items; SCHED soon {\"flyball\" \xff\n\n" + "50%... " + line
	}),
	"journald":       prefixed("Jan 02 15:04:05 host app[4242]: "),
	"Docker Compose": prefixed("\x1b[36mweb-1  |\x1b[0m 2026-01-02T15:04:05.123456789Z "),
	"kubectl":        prefixed("[pod/web-7d4b9c-x2x9z/app] "),
	"containerd":     prefixed("2026-01-02T15:04:05.123456789Z stderr F "),
	"CRI-O": eachLine(func(line string) string {
		const at = "2026-01-02T15:04:05.123456789+00:00 "
		return at + "stderr P " + line[:len(line)/2] + "\n" + at + "stdout F hello\n" + at + "stderr F " + line[len(line)/2:]
	}),
	"Docker's JSON": eachLine(func(line string) string {
		quoted, _ := json.Marshal(line)
		return fmt.Sprintf(`{"log":%s,"stream":"stderr","time":"2026-01-02T15:04:05Z"}`+"\n", quoted)
	}),
	"journald's JSON": eachLine(func(line string) string {
		return fmt.Sprintf(`{"_PID":"42","MESSAGE":%q,"PRIORITY":"6"}`+"\n", strings.TrimSpace(line))
	}),
	"no-break spaces": replaced(" ", "\u00a0"),
	"CRLF":            replaced("\n", "\r\n"),
	"CR":              replaced("\n", "\r"),
	"no last newline": strings.TrimSpace,
	"BOM":             func(text string) string { return "\ufeff" + text },
	"UTF-16LE":        wide(unicode.LittleEndian),
	"UTF-16BE":        wide(unicode.BigEndian),
	"gzip":            zipped,
	"gzip, joined":    func(text string) string { return zipped(text[:999]) + zipped(text[999:]) },
	"a huge line":     func(text string) string { return strings.Repeat("x", 1<<20) + "\n" + text },
	"leak checks":     replaced(`%: `, "% (checking for goroutine leaks): "),
	"no schedticks":   replaced(noTicks...),
	"no needspinning": replaced(noSpinning...),
	"Go 1.17":         replaced(noStacks...),
}

// These lose a few lines.
var damage = map[string]func(string) string{
	"cut at both ends": func(text string) string { return text[30 : len(text)-40] },
	"gzip, cut":        func(text string) string { z := zipped(text); return z[:len(z)-20] },
	"torn": func(text string) string {
		n := 0
		return eachLine(func(line string) string {
			n++
			if n%5 == 0 {
				at := n * 7 % len(line)
				return line[:at] + "2026/01/02 15:04:05 served\n" + line[at:]
			}
			return line
		})(text)
	},
	"two pods": eachLine(func(line string) string { return "[pod/a] " + line + "[pod/b] " + line }),
}

func TestPasted(t *testing.T) {
	for _, file := range []string{"cpu.log", "gc.log", "sleep.log", "threads.log", "version1.jsonl"} {
		clean := captured(t, file)
		want := judge(t, clean)
		for name, shape := range shapes {
			t.Run(file+"/"+name, func(t *testing.T) {
				if got := judge(t, shape(clean)); got.Verdict != want.Verdict || !maps.Equal(got.Figures, want.Figures) {
					t.Errorf("got %s %v, want %s %v", got.Verdict, got.Figures, want.Verdict, want.Figures)
				}
			})
		}
		for name, shape := range damage {
			t.Run(file+"/"+name, func(t *testing.T) {
				if got := judge(t, shape(clean)); got.Verdict != want.Verdict {
					t.Errorf("got %vwant %v", got, want)
				}
			})
		}
	}
}

func TestRotatedLogs(t *testing.T) {
	clean := captured(t, "gc.log")
	cut := len(clean)/2 + strings.Index(clean[len(clean)/2:], "\n") + 1
	if got, want := judge(t, zipped(clean[:cut]), clean[cut:]), judge(t, clean); !maps.Equal(got.Figures, want.Figures) {
		t.Errorf("got %vwant %v", got, want)
	}
}

// The same work on a larger machine has the same verdict.
func TestAnyProcessors(t *testing.T) {
	for _, procs := range []int{1, 3, 16, 192} {
		for want, c := range map[string]struct{ busy, blocked int }{
			"cpu-bound": {procs, 3}, "waiting": {procs / 4, 3}, "threads": {procs / 4, 50 + 2*procs},
		} {
			var log strings.Builder
			for i := range 10 {
				idleThreads := procs - c.busy
				fmt.Fprintf(&log, "SCHED %dms: gomaxprocs=%d idleprocs=%d threads=%d spinningthreads=0 idlethreads=%d runqueue=0 [%s]\n",
					1000*i, procs, procs-c.busy, c.busy+c.blocked+idleThreads+2, idleThreads, strings.Repeat("0 ", procs))
			}
			if r := judge(t, log.String()); string(r.Verdict) != want {
				t.Errorf("on %d processors: want %s, got %v", procs, want, r)
			}
		}
	}
}
