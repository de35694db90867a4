package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// runtimeGap is the least time between lines on the runtime. Each reading takes
	// the scheduler's lock; rarer ones draw a coarser plot.
	runtimeGap = 50 * time.Millisecond

	// A disk that takes over slowWrite for a write is not waited for. Any other is,
	// for up to lingering, in case the program is about to exit. Longer loses fewer
	// last lines, and holds a call for longer, once, when the disk hangs.
	slowWrite = 5 * time.Millisecond
	lingering = 100 * time.Millisecond

	// flushing bounds a wait that was asked for. Longer delays an exit when the disk hangs.
	flushing = 2 * time.Second
)

// A File is a recording that lines are appended to. Nothing has to close it: it is
// open only during a write.
type File struct {
	path string
	feed Feed[Line]
	slow atomic.Bool
	own  atomic.Bool // some task runs in this process

	// Only the feed's goroutine uses these.
	pipe      *os.File // kept open, or its reader would see an end
	sampledAt time.Time
	lost      int
	torn      bool
	reported  bool
}

var files sync.Map // by path, so that one process has one writer for each

// Open returns the recording at path. It does not touch the disk.
func Open(path string) *File {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	f := &File{path: path}
	f.feed.Take = f.take
	shared, _ := files.LoadOrStore(path, f)
	f, _ = shared.(*File)
	return f
}

// WatchRuntime adds lines on this process's Go runtime.
func (f *File) WatchRuntime() { f.own.Store(true) }

// Add queues l. If the disk can't keep up, lines are dropped and counted.
func (f *File) Add(l Line) { f.feed.Give(l) }

// Linger gives a healthy disk the time to take what is queued. It polls, since
// its callers may be in different synctest bubbles.
func (f *File) Linger() {
	began := time.Now()
	for polls := 0; f.feed.Busy() && !f.slow.Load(); polls++ {
		switch {
		case polls < 200: // a sleep would take longer than the write
			runtime.Gosched()
		case time.Since(began) > lingering:
			f.slow.Store(true)
		default:
			time.Sleep(100 * time.Microsecond)
		}
	}
}

// Flush waits for what is queued, for up to flushing, even if the disk has been slow.
func (f *File) Flush() {
	for began := time.Now(); f.feed.Busy() && time.Since(began) < flushing; {
		time.Sleep(time.Millisecond)
	}
}

func (f *File) take(lines []Line, dropped int) {
	given, now := len(lines), time.Now()
	f.lost += dropped
	if f.lost > 0 {
		lines = append(lines, Line{Time: now, Dropped: f.lost})
	}
	if f.own.Load() && now.Sub(f.sampledAt).Abs() >= runtimeGap {
		f.sampledAt = now
		lines = append(lines, Line{Time: now, Runtime: readRuntime()})
	}
	var text bytes.Buffer
	if f.torn {
		text.WriteByte('\n')
	}
	encoder := json.NewEncoder(&text)
	for _, l := range lines {
		l.Version, l.PID = Version, os.Getpid()
		_ = encoder.Encode(l) // every number has been through Round
	}

	began := time.Now()
	n, err := f.write(text.Bytes())
	f.slow.Store(time.Since(began) > slowWrite)
	if n > 0 {
		f.torn = err != nil
	}
	if err == nil {
		f.lost = 0
		return
	}
	f.lost += given
	if !f.reported {
		f.reported = true
		log.Printf("flyball: the work goes on, but its recording is failing: %v", err)
	}
}

// write appends in one call, so that other processes' lines fall between ours.
func (f *File) write(text []byte) (int, error) {
	if f.pipe != nil {
		return f.pipe.Write(text)
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return 0, err
	}
	n, err := file.Write(text)
	if info, statErr := file.Stat(); statErr == nil && !info.Mode().IsRegular() {
		f.pipe = file
		return n, err
	}
	return n, errors.Join(err, file.Close())
}
