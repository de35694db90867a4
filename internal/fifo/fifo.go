// Package fifo is a first-in, first-out queue that its members can leave from
// any position. The links live in the members, so it never allocates. It has no
// lock: its owner's lock guards the Queue and every Node in it.
package fifo

// A Node is one member of a Queue. It must not be copied while it is queued, and
// can be used again once it has been removed.
type Node[T any] struct {
	Value T

	queue      *Queue[T] // nil unless queued
	prev, next *Node[T]
}

// Queued reports whether n is in a Queue.
func (n *Node[T]) Queued() bool { return n.queue != nil }

// Next returns the node behind n, or nil if n is last or is not queued.
func (n *Node[T]) Next() *Node[T] { return n.next }

// A Queue is a list of nodes. The zero value is empty and ready to use.
// It must not be copied while it has members.
type Queue[T any] struct {
	first, last *Node[T]
	len         int
}

// First returns the node that has waited longest, or nil if q is empty.
func (q *Queue[T]) First() *Node[T] { return q.first }

// Last returns the node that was pushed last, or nil if q is empty.
func (q *Queue[T]) Last() *Node[T] { return q.last }

// Len returns the number of nodes in q.
func (q *Queue[T]) Len() int { return q.len }

// Push puts n at the back of q. It panics if n is already queued.
func (q *Queue[T]) Push(n *Node[T]) {
	if n.Queued() {
		panic("fifo: Push of a node that is already queued")
	}
	n.queue, n.prev = q, q.last
	if q.last == nil {
		q.first = n
	} else {
		q.last.next = n
	}
	q.last = n
	q.len++
}

// Remove takes n out of q. It does nothing if n is not in q.
func (q *Queue[T]) Remove(n *Node[T]) {
	if n.queue != q {
		return
	}
	if n.prev == nil {
		q.first = n.next
	} else {
		n.prev.next = n.next
	}
	if n.next == nil {
		q.last = n.prev
	} else {
		n.next.prev = n.prev
	}
	n.queue, n.prev, n.next = nil, nil, nil
	q.len--
}
