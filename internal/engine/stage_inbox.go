package engine

import "sync/atomic"

// An inbox holds the items that a stage has read and not started, in blocks that
// are used again once their items have left.
//
// The reader adds an item without the lock: it writes it to the last block, and
// raises read. So the item can be taken even if the source then blocks.
type inbox[T, R any] struct {
	_     cacheLine
	read  atomic.Int64 // items taken from the source
	alert atomic.Int64 // the count at which the reader must take the lock
	_     cacheLine

	taken  int
	blocks []*block[T, R] // from the one that has the next item
	spare  []*block[T, R]
	faults []fault
}

// A fault is an error of the source, which has an item's place and needs no worker.
type fault struct {
	index int
	err   error
}

func (q *inbox[T, R]) count() int   { return int(q.read.Load()) }
func (q *inbox[T, R]) waiting() int { return q.count() - q.taken }

// sound is how many items wait before the first fault.
func (q *inbox[T, R]) sound() int {
	if len(q.faults) > 0 {
		return q.faults[0].index - q.taken
	}
	return q.waiting()
}

// callAt asks the reader to take the lock once n items wait. It reports false if
// they already do, since the reader may then have missed the request.
func (q *inbox[T, R]) callAt(n int) bool {
	if at := int64(q.taken) + int64(n); q.alert.Load() != at {
		q.alert.Store(at)
	}
	return q.waiting() < n
}

// take removes up to n items that lie in one block.
func (q *inbox[T, R]) take(n int) (b *block[T, R], lo, hi int) {
	b, lo = q.blocks[0], q.taken
	end := b.first + len(b.in)
	if q.taken = min(lo+n, end); q.taken == end {
		q.blocks[0], q.blocks = nil, q.blocks[1:]
	}
	return b, lo, q.taken
}

func (q *inbox[T, R]) takeFault() (fault, bool) {
	if len(q.faults) == 0 || q.faults[0].index > q.taken {
		return fault{}, false
	}
	f := q.faults[0]
	q.faults = q.faults[1:]
	b, _, _ := q.take(1)
	q.vacate(b, 1)
	return f, true
}

// vacate notes that n items have left b.
func (q *inbox[T, R]) vacate(b *block[T, R], n int) {
	if b.left -= n; b.left == 0 {
		q.spare = append(q.spare, b)
	}
}

// reuse returns an empty block for about n items, or nil.
func (q *inbox[T, R]) reuse(n int) *block[T, R] {
	for len(q.spare) > 0 {
		last := len(q.spare) - 1
		b := q.spare[last]
		q.spare[last], q.spare = nil, q.spare[:last]
		if len(b.in) >= n/2 && len(b.in) <= 4*n {
			return b
		}
	}
	return nil
}
