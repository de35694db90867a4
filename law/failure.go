package law

import "math"

const (
	// surprise is how unlikely a round's failures must be, as minus the logarithm of their chance,
	// to be put down to a rise. Less lets a steady share of them move the limit; more loses more
	// items to a cap.
	surprise = 9

	// A rise is cleared of failures once a round trip's tasks have succeeded, or after clearedAfter items
	// however many fail. Fewer takes a cap's quick failures for the usual share before they can surprise.
	clearedAfter = 64

	// failureMemory is the items over which the usual share is taken. More is slower to accept
	// a new one.
	failureMemory = 5000
)

// failures tells the errors that a rise has caused from those that come at any limit. A server
// that has a cap on connections may answer with a plain error, which is a refusal in all but name.
type failures struct {
	usual   count // at limits that held no surprise
	pending count // since the limit rose above those
	safe    int   // the latest of them that was full
}

type count struct{ items, failed float64 }

func (c count) add(e Ended) count {
	return count{c.items + float64(e.Items), c.failed + float64(e.Failed)}
}

func (f *failures) hasRisen(o Observation) bool { return o.Limit > max(f.safe, firstLimit) }

// comeWithRise reports that there have been far more failures than lower limits had.
func (f *failures) comeWithRise(o Observation) bool {
	if o.Ended.Failed == 0 || !f.hasRisen(o) {
		return false
	}
	usual := (f.usual.failed + 1) / (f.usual.items + 2) // Laplace's rule, for when few have been seen
	seen := f.pending.add(o.Ended)
	share := seen.failed / seen.items
	// Chernoff's bound on the chance of so many.
	unlikely := seen.failed * math.Log(share/usual)
	if rest := seen.items - seen.failed; rest > 0 {
		unlikely += rest * math.Log((1-share)/(1-usual))
	}
	return share > usual && unlikely > surprise
}

// accept takes a round that has ended with no surprise.
func (f *failures) accept(o Observation) {
	f.pending = f.pending.add(o.Ended)
	seen := f.pending
	if f.hasRisen(o) && seen.failed > 0 && seen.items-seen.failed < float64(o.Limit) && seen.items < clearedAfter {
		return
	}
	kept := min(1, failureMemory/max(f.usual.items, 1))
	f.usual, f.pending = count{kept*f.usual.items + seen.items, kept*f.usual.failed + seen.failed}, count{}
	if o.Ended.Tasks >= o.Limit {
		f.safe = o.Limit
	}
}
