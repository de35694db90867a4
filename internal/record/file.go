package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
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

// Reset makes path an empty recording. It leaves a pipe or a device alone, and
// refuses a file that holds anything else, whose name was probably given by mistake.
func Reset(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	const opening = `{"flyball":`
	start := make([]byte, len(opening))
	if n, _ := file.Read(start); string(start[:n]) != opening[:n] {
		return fmt.Errorf("%s is not a recording, and would be overwritten", path)
	}
	return file.Truncate(0)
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

// Flush waits up to a timeout for every recording, however slow its disk.
func Flush(timeout time.Duration) {
	deadline := time.Now().Add(timeout)
	for _, v := range files.Range {
		for f, _ := v.(*File); f.feed.Busy() && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
	}
}

func (f *File) take(lines []Line, dropped int) {
	given, now := len(lines), time.Now()
	if f.lost += dropped; f.lost > 0 {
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
	if f.lost += given; !f.reported {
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
