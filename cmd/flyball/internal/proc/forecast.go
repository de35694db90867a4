package proc

import (
	"math"
	"time"
)

const (
	// fill is the share of memory that jobs may be planned to take. The rest
	// covers jobs that are larger than any seen; more costs speed when memory binds.
	fill = 0.95

	// unknownSize is what a job is assumed to grow to until others have ended,
	// since it may allocate late. The assumption halves every doubtHalfLife, so
	// that jobs of hours are not held back for hours. Where the brake can make up
	// for a wrong guess, the first quickHalvings take only quickHalfLife each.
	// Slower is safer, and leaves long, small jobs waiting when memory is tight.
	unknownSize   = 512 << 20
	doubtHalfLife = 30 * time.Second
	quickHalfLife = time.Second
	quickHalvings = 3

	// leastTasks is the fewest processes and threads that a job is assumed to
	// need, since a brief pipeline is never seen. Fewer lets a shell's fork fail;
	// more runs fewer jobs under a low ulimit -u.
	leastTasks = 4

	// memorySpan is the fewest jobs for which a large one is remembered. More
	// guards against rare giants, and holds small jobs back for longer after one.
	memorySpan = 128
)

// A size is the most that a job held at once.
type size struct {
	memory int64
	tasks  int
}

func (s size) max(t size) size { return size{max(s.memory, t.memory), max(s.tasks, t.tasks)} }

// A forecast says how many jobs fit, on the view that each may be as large as the
// largest of late and that all may peak together. It takes the place of the
// library's guard, whose mean of many small tasks is too bold for a few large processes.
type forecast struct {
	running     size          // the largest job that is running
	age         time.Duration // of the oldest
	late, early size          // the largest that ended in this span and the one before
	inSpan      int
	ended       int
}

func (f *forecast) add(s size, running int) {
	f.ended++
	f.inSpan++
	if f.inSpan > max(memorySpan, 2*running) {
		f.early, f.late, f.inSpan = f.late, size{}, 0
	}
	f.late = f.late.max(s)
}

func (f *forecast) largest() size { return f.running.max(f.late).max(f.early) }

// byMemory returns how many jobs fit in capacity bytes.
func (f *forecast) byMemory(capacity int64) int {
	budget, known := fill*float64(capacity), float64(max(f.largest().memory, 1))
	if f.running.memory > max(f.late.memory, f.early.memory)*5/4 { // it may be growing still
		known = 1.5 * float64(f.running.memory)
	}
	// A few jobs that ended small vouch for few others; many vouch for all.
	ended := float64(f.ended)
	vouched := math.Floor(min(budget/known, ended+ended*ended/4))
	doubted := max(known, float64(assumedSize(f.age)))
	return int(min(vouched+(budget-vouched*known)/doubted, math.MaxInt32))
}

// assumedSize returns what a job may yet grow to, when the oldest has run for age.
func assumedSize(age time.Duration) int64 {
	halvings := age / doubtHalfLife
	if canPause {
		halvings += min(age/quickHalfLife, quickHalvings)
	}
	return unknownSize >> halvings
}

// byTasks returns how many jobs fit in capacity processes and threads.
func (f *forecast) byTasks(capacity int64) int {
	return int(min(capacity/int64(max(f.largest().tasks+1, leastTasks)), math.MaxInt32))
}
