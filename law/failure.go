package law

import "math"

const (
	// surprise is how unlikely a round's failures must be, as minus the logarithm of their chance,
	// to be put down to a rise. Less lets a steady share of them move the limit; more loses more
	// items to a cap.
	surprise = 9

	// failureMemory is the items over which the usual share is taken. More is slower to accept
	// a new one.
	failureMemory = 5000
)

// failures tells the errors that a rise has caused from those that come at any limit. A server
// that has a cap on connections may answer with a plain error, which is a refusal in all but name.
type failures struct {
	items, failed float64 // in rounds that held no surprise
	safe          int     // the limit of the latest full one
}

// comeWithRise reports that the round has far more failures than lower limits had.
func (f *failures) comeWithRise(o Observation) bool {
	if o.Ended.Failed == 0 || o.Limit <= max(f.safe, firstLimit) {
		return false
	}
	usual := (f.failed + 1) / (f.items + 2) // Laplace's rule, for when few have been seen
	failed, rest := float64(o.Ended.Failed), float64(o.Ended.Items-o.Ended.Failed)
	share := failed / (failed + rest)
	// Chernoff's bound on the chance of so many.
	unlikely := failed * math.Log(share/usual)
	if rest > 0 {
		unlikely += rest * math.Log((1-share)/(1-usual))
	}
	return share > usual && unlikely > surprise
}

// accept takes a round that has ended with no surprise.
func (f *failures) accept(o Observation) {
	kept := min(1, failureMemory/max(f.items, 1))
	f.items = kept*f.items + float64(o.Ended.Items)
	f.failed = kept*f.failed + float64(o.Ended.Failed)
	if o.Ended.Tasks >= o.Limit {
		f.safe = o.Limit
	}
}
