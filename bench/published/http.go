package published

import (
	"time"

	"github.com/flyball-go/flyball/bench/workload"
)

const hundred = "100 goroutines"

// requests calls a loopback server that answers in 10 ms; that and the number
// of requests are our choices. The server has no limit of its own, which would
// only plant the article's finding.
func requests(_ string, n int) (Job, error) {
	get, err := workload.OverHTTP(func() error { time.Sleep(10 * time.Millisecond); return nil })
	job := loop(n, func(int) error { return get() })
	job.Originals[hundred] = func() error { return job.Fixed(100) }
	return job, err
}
