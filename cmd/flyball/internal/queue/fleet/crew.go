package fleet

import (
	"math"

	"github.com/flyball-go/flyball/law"
)

// A crew is the workers that share the fleet's limit.
type crew []*account

// observe pools the crew's rounds as if one limiter had run all the jobs.
func (c crew) observe() law.Observation {
	o := law.Observation{Min: len(c), Grain: 1}
	var all tally
	var bound, unmeasured, timed int
	var typical float64
	for _, a := range c {
		o.Limit, o.Max, o.Running, o.Done = o.Limit+a.Limit, o.Max+max(a.Most, 1), o.Running+a.Running, o.Done+a.Done
		o.CPU, o.Cores = o.CPU+a.CPU, o.Cores+a.Cores
		if a.Bound {
			bound += a.Limit
			o.Waiting++
		}
		if a.Typical > 0 {
			typical, timed = typical+a.Typical.Seconds()*float64(a.Limit), timed+a.Limit
		}
		all.merge(a.Tally)
		if t := a.Tally; t.Tasks > 0 && t.Took > 0 {
			o.Concurrency, o.Rate = o.Concurrency+t.Met/t.Tasks, o.Rate+t.Saw/t.Took
		} else {
			unmeasured += a.Running
		}
	}
	o.Bound, o.Refused, o.Typical = 2*bound > o.Limit, all.Refused, seconds(typical/float64(max(timed, 1)))
	if o.Concurrency == 0 {
		return o
	}
	// Workers with nothing to show yet are taken to do as the rest.
	o.Rate *= 1 + float64(unmeasured)/o.Concurrency
	o.Concurrency += float64(unmeasured)
	o.Tasks, o.Failed = int(all.Tasks), int(all.Failed)
	o.Latency, o.LogLatency = seconds(all.Took/all.Tasks), all.Logs/all.Tasks
	o.Spread = math.Sqrt(max(0, all.Squared*all.Tasks/(all.Took*all.Took)-1))
	return o
}

// scale returns what a fleet of f times the size would have seen.
func scale(o law.Observation, f float64) law.Observation {
	for _, n := range []*int{&o.Min, &o.Max, &o.Running, &o.Tasks, &o.Failed} {
		*n = int(math.Round(f * float64(*n)))
	}
	o.Concurrency, o.Rate = f*o.Concurrency, f*o.Rate
	return o
}

func (c crew) weight() (sum int) {
	for _, a := range c {
		sum += a.Weight
	}
	return sum
}

// filled returns the limit that gives newcomers as much as the others have, if those
// have no room for more. If they have, more machines may add nothing, and it is 0.
func (c crew) filled() int {
	var limit, most, weight int
	for _, a := range c {
		if a.Done > young*int64(a.Limit) {
			limit, most, weight = limit+a.Limit, most+a.Most, weight+a.Weight
		}
	}
	if weight == 0 || limit < most-most/4 {
		return 0
	}
	return limit * c.weight() / weight
}

// level returns the lowest level at which the shares come to limit. What one
// worker has no room for thereby goes to the others.
func (c crew) level(limit int) float64 {
	low, high := 0.0, float64(limit)
	for range 48 {
		middle, sum := (low+high)/2, 0
		for _, a := range c {
			sum += a.share(middle)
		}
		if sum < limit {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}
