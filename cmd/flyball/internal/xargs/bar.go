package xargs

import (
	"io"
	"os"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/progress"
)

func (r *runner) startBar(in *os.File) {
	r.progress = progress.Start(progress.Config{Out: os.Stderr, Force: true, Stats: r.jobs.Limiter().Stats})
	if rest, ok := unread(in); ok {
		go r.count(*r.config, rest)
	}
	warn := r.warn
	r.warn = func(format string, a ...any) { r.progress.Around(func() { warn(format, a...) }) }
}

// count gives the bar its total by reading the rest of a file beside feed.
func (r *runner) count(c config, rest io.Reader) {
	c.warn = func(string, ...any) {}
	n := 0
	for _, err := range commandLines(&c, rest, r.program.Limit()) {
		if err != nil {
			return
		}
		n++
	}
	r.progress.SetTotal(n)
}

// unread returns a second reader of what is left of f, if f is a regular file.
func unread(f *os.File) (io.Reader, bool) {
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	at, err := f.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(f, at, info.Size()-at), err == nil
}
