package verdict

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence"
)

// most is the share of the time for which a state must hold to be the verdict.
const most = 0.5

// The bottlenecks of a pipeline that are not stages.
const (
	source   = "source"
	consumer = "consumer"
)

// surveyLimiters finds the limiter that sets the pace: the bottleneck's, or the one
// that held work back for the longest.
func (j *judge) surveyLimiters() {
	// A loop that was a small part of a logged run does not explain it.
	least := max(minSeconds, j.Logged.Span.Seconds()/4)
	if j.Recorded.Span.Seconds() < least {
		return
	}
	stage := j.surveyStages()
	if stage != nil {
		j.limiter = stage.Limiter
	} else if len(j.Limiters) > 0 && j.Report.Bottleneck == "" {
		j.limiter = slices.MaxFunc(j.Limiters, func(a, b *evidence.Limiter) int {
			return cmp.Compare(a.Seconds+10*a.Bound.Sum, b.Seconds+10*b.Bound.Sum)
		})
	}
	l, r := j.limiter, &j.Report
	if l == nil || l.Seconds < minSeconds {
		j.limiter = nil
		return
	}
	r.figure("limit", l.Limit.Value())
	r.figure("in_flight", l.Running.Value())
	line := fmt.Sprintf("%s: %s in flight under a limit of %s on average", l.Name, amount(l.Running.Value()), amount(l.Limit.Value()))
	if l.Rate.N > 0 && l.Latency.N > 0 {
		r.figure("rate", l.Rate.Value())
		r.figure("latency", l.Latency.Value())
		line += fmt.Sprintf(", %s items a second, %s a task", amount(l.Rate.Value()), duration(l.Latency.Value()))
	}
	r.say("%s.", line)
}

// surveyStages names a pipeline's bottleneck, and returns it if it is a stage. The
// stages before it are blocked and those after it starved.
func (j *judge) surveyStages() *evidence.Stage {
	longest := minSeconds
	for _, s := range j.Stages {
		longest = max(longest, s.Seconds())
	}
	stages := slices.DeleteFunc(slices.Clone(j.Stages), func(s *evidence.Stage) bool { return s.Seconds() < max(minSeconds, longest/4) })
	if len(stages) == 0 {
		return nil
	}
	slices.SortStableFunc(stages, func(a, b *evidence.Stage) int {
		return cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.Number, b.Number))
	})
	r := &j.Report
	for _, s := range stages {
		t := s.Seconds()
		r.Stages = append(r.Stages, Stage{s.Name, round(s.Starved / t), round(s.Busy / t), round(s.Blocked / t)})
		r.say("Stage %s: busy %s, starved %s, blocked %s.", s.Name, percent(s.Busy/t), percent(s.Starved/t), percent(s.Blocked/t))
	}
	busiest := slices.MaxFunc(stages, func(a, b *evidence.Stage) int { return cmp.Compare(a.Busy, b.Busy) })
	switch first, last := stages[0], stages[len(stages)-1]; max(busiest.Busy, first.Starved, last.Blocked) {
	case busiest.Busy:
		r.Bottleneck = busiest.Name
		return busiest
	case first.Starved:
		r.Bottleneck = source
	default:
		r.Bottleneck = consumer
	}
	return nil
}

func (j *judge) pipelineEnds() bool {
	switch r := &j.Report; {
	case r.Bottleneck == source:
		return r.conclude(Starved, fmt.Sprintf("the pipeline waits for the source of stage %q.", r.Stages[0].Name),
			"make the source faster, or move its slow part into a stage. More workers will not help.")
	case r.Bottleneck == consumer && j.busy < full:
		return r.conclude(Waiting, fmt.Sprintf("the pipeline waits for the consumer of stage %q.", r.Stages[len(r.Stages)-1].Name),
			"move the slow part of the loop that takes the results into a stage, such as a Batch.")
	}
	return false
}

func (j *judge) memoryBound() bool {
	l := j.limiter
	if l == nil || l.NoRoom.Value() < most {
		return false
	}
	j.Report.say("Memory: up to %s, and no room for more tasks for %s of the time.", mebibytes(l.Memory.Peak), percent(l.NoRoom.Value()))
	return j.Report.conclude(MemoryBound, "memory has no room for more tasks at once.",
		"make each task hold less, or raise the memory limit (WithMemoryLimit, --memory-limit, GOMEMLIMIT or the container's). "+
			"If the limit's reasons name file descriptors or threads, it is those that are short: raise their ulimit.")
}

func (j *judge) starved() bool {
	l := j.limiter
	if l == nil || j.Report.Bottleneck != "" || l.Bound.Value() >= 1-most || l.Running.Value() >= l.Limit.Value() {
		return false
	}
	j.Report.say("The limit held work back for %s of the time.", percent(l.Bound.Value()))
	return j.Report.conclude(Starved, "work arrives more slowly than it could be done.",
		"make whatever produces the work faster. A higher limit will not help.")
}

func (j *judge) dependencyBound() bool {
	l, r := j.limiter, &j.Report
	if l == nil || j.runtime == nil {
		return false
	}
	const summary, try = "something that the tasks call can take no more.", "add capacity there, or ask less of it by caching or batching. More at once will not help."
	if l.Paced.Value() >= most || l.Refused >= minSamples && l.Capped.Value() < most {
		r.figure("refused", float64(l.Refused))
		r.say("It refused %d attempts as too many.", l.Refused)
		return r.conclude(DependencyBound, summary, try)
	}
	low, high, ok := plateau(l)
	if !ok {
		return false
	}
	r.say("%s in flight gave %s items a second, and %s gave %s.",
		amount(low.Concurrency.Value()), amount(low.Rate.Value()), amount(high.Concurrency.Value()), amount(high.Rate.Value()))
	if j.runtime == &j.Traced {
		return r.conclude(DependencyBound, summary, try)
	}
	return r.conclude(DependencyBound, summary, try, "if the tasks call nothing outside, look for a lock, which looks the same from here. "+takeTrace)
}

// plateau returns the highest concurrency that was measured well, and a lower one
// that it did little better than, if there is one.
func plateau(l *evidence.Limiter) (low, high evidence.Level, ok bool) {
	for _, level := range slices.Backward(l.Levels[:]) {
		// Until each slot has turned over, only the quick tasks have ended.
		if level.Rate.Weight < max(minSamples, level.Concurrency.Value()) || level.Rate.Value() <= 0 {
			continue
		}
		if high.Rate.N == 0 {
			high = level
		}
		if more := high.Concurrency.Value() / level.Concurrency.Value(); more >= 1.3 {
			return level, high, high.Rate.Value()/level.Rate.Value() < math.Sqrt(more)
		}
	}
	return low, high, false
}
