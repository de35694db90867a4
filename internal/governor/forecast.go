package governor

import (
	"math"

	"github.com/flyball-go/flyball/law"
)

const (
	// A resource has run short when surely under one part in shortParts of it is left. Fewer
	// parts stop sooner, and trip on the swings of tasks that fit.
	shortParts = 32

	// Growth of under one part in noiseParts of the room is no surprise. More parts
	// notice a change in smaller tasks, and take more noise for one.
	noiseParts = 64

	// One part in overheadParts is taken to be what a first few tasks cause, whatever their size.
	// More parts overrate small tasks; fewer overlook what large ones take at their peak.
	overheadParts = 256

	// Tasks that have taken less in a crowd than in a handful may yet all peak together. So they are
	// charged the most that they ever took, up to swing times what they take now. More is safer with
	// tasks that hold things briefly, and wastes more room once tasks have become smaller.
	swing = 2

	// Tasks that take under one part in shrunkParts of that are of another kind. Fewer parts give the room
	// back to more of those, and forget the peak of more tasks that hold things briefly.
	shrunkParts = 16

	// Other governors are told of a peak of tasks until it is stalePeak times those now. Less
	// unsettles their shares in each dip.
	stalePeak = 4
)

// A forecast says how many tasks fit in one resource.
//
// It charges the most that the process has lately grown by to the most tasks that ran at
// once. That overstates their cost when something else grew, but the ceiling then
// still lies above those tasks, and rises with them, until room really is short.
type forecast struct {
	policy
	Level
	base    int64 // what is used with no task running
	isShort bool

	recent, earlier peaks   // in this era, and in the one before
	belief          float64 // what a task takes, going by those that have ended
	worst           float64 // the most that was ever measured, for each task in the process

	own, others Claim // of this governor, and of the rest in the process
}

// peaks are the most growth and the most tasks in a stretch of time.
type peaks struct{ grown, tasks float64 }

// total is all that the tasks could have.
func (f *forecast) total() float64 { return float64(f.Used-f.base) + float64(f.Room) }

func (f *forecast) grown() float64 { return max(f.recent.grown, f.earlier.grown) }
func (f *forecast) tasks() float64 { return max(f.recent.tasks, f.earlier.tasks, 1) }

// measured is the least that a task takes: the latest ones may have yet to take theirs.
func (f *forecast) measured() float64 { return f.grown() / f.tasks() }

// share is this governor's part of the tasks in the process, whose growth they all see.
func (f *forecast) share() float64 { return f.tasks() / (f.tasks() + float64(f.others.Tasks)) }

func (f *forecast) cost() float64 { return max(f.measured(), f.belief) }

// observe takes in a reading, and the most tasks that have run since the last. It reports
// whether use has grown by far more than those tasks, or the fresh ones among them, explain.
func (f *forecast) observe(l Level, tasks, fresh int) (isSurprise bool) {
	growth, wasShort := float64(l.Used-f.Used), f.isShort
	f.Level, f.base = l, min(f.base, l.Used)
	f.isShort = l.Free <= 0 || float64(l.Room+l.Used-l.Proven) < f.total()/shortParts
	isSurprise = float64(l.Used-f.base) > float64(tasks)*f.cost() && growth > float64(fresh)*f.cost()+f.total()/noiseParts
	if wasShort && !f.isShort { // the tasks that used to fit are no guide to these
		f.belief, f.recent, f.earlier = f.cost(), peaks{}, peaks{}
	}
	f.recent = peaks{max(f.recent.grown, float64(l.Proven-f.base)), max(f.recent.tasks, float64(tasks))}
	f.worst = max(f.worst, f.share()*(f.grown()-f.total()/overheadParts)/f.tasks())
	return isSurprise
}

// prove notes that so many tasks have run at once and ended. The belief moves only as far
// as it must, since the growth may or may not include garbage and later tasks.
func (f *forecast) prove(tasks int) {
	most := max(f.grown(), float64(f.Used-f.base)) / float64(tasks)
	f.belief = max(f.measured(), min(f.belief, most))
}

// age begins a new era, and forgets the one before the last. What stays in use while
// fewer tasks run, as idle connections do, does not make those tasks look larger.
func (f *forecast) age() {
	if cost := f.measured(); cost > 0 {
		f.recent.tasks = max(f.recent.tasks, f.recent.grown/cost)
	}
	f.earlier, f.recent = f.recent, peaks{}
	if f.share()*f.cost() < f.worst/shrunkParts {
		f.worst = 0
	}
}

// rebase notes that what is held now is not the tasks'.
func (f *forecast) rebase() { f.base, f.recent, f.earlier, f.worst = f.Used, peaks{}, peaks{}, 0 }

// fits returns how many tasks fit, if what is only assumed of them counts for a share, doubt.
func (f *forecast) fits(doubt float64) int {
	cost := max(f.measured(), doubt*f.belief)
	planned := max(cost, min(f.worst/f.share(), swing*cost), doubt*f.least)
	n := count(f.fill*(f.total()-float64(f.others.Promised)), planned)
	// Up to the guess, only this governor's share of what has been seen counts against it.
	ofOthers := (1 - f.share()) * f.grown()
	return max(n, min(law.Guess, count(f.brim*f.total()-ofOthers, f.share()*f.measured())))
}

// bears returns how many tasks may start before the next look.
func (f *forecast) bears() int {
	if f.isShort {
		return 0
	}
	return 1 + count(float64(f.Free), f.sudden)
}

// claim returns the claim of so many tasks, each of a cost that may be largely other governors'.
func (f *forecast) claim(tasks int, cost float64) Claim {
	if tasks == 0 || !f.Bounded {
		return Claim{}
	}
	n := float64(tasks)
	promised := max(0, f.share()*(n*cost-f.grown()), n*f.least-f.grown())
	return Claim{Tasks: int64(min(f.tasks(), stalePeak*n)), Promised: int64(promised)}
}

// count is how many of cost fit in room.
func count(room, cost float64) int {
	if room <= 0 {
		return 0
	}
	return int(min(room/cost, math.MaxInt32-1))
}
