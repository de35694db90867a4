// Package line is a first-in, first-out queue that its members can leave
// from any position. The links live in the members, so it never allocates.
// It has no lock: its owner's lock guards the Line and every Place in it.
package line

// A Place is one member of a Line. It must not be copied while it waits, and
// can be used again once it has left.
type Place[T any] struct {
	Value T

	line       *Line[T] // nil unless waiting
	prev, next *Place[T]
}

// Waiting reports whether p is in a Line.
func (p *Place[T]) Waiting() bool { return p.line != nil }

// Next returns the place behind p, or nil if p is last or is not waiting.
func (p *Place[T]) Next() *Place[T] { return p.next }

// A Line is a queue of places. The zero value is empty and ready to use.
// It must not be copied while it has members.
type Line[T any] struct {
	first, last *Place[T]
	len         int
}

// First returns the place that has waited longest, or nil if l is empty.
func (l *Line[T]) First() *Place[T] { return l.first }

// Last returns the place that joined last, or nil if l is empty.
func (l *Line[T]) Last() *Place[T] { return l.last }

// Len returns the number of places in l.
func (l *Line[T]) Len() int { return l.len }

// Join puts p at the back of l. It panics if p is already waiting.
func (l *Line[T]) Join(p *Place[T]) {
	if p.Waiting() {
		panic("line: Join of a place that is already waiting")
	}
	p.line, p.prev = l, l.last
	if l.last == nil {
		l.first = p
	} else {
		l.last.next = p
	}
	l.last = p
	l.len++
}

// Leave takes p out of l. It does nothing if p is not in l.
func (l *Line[T]) Leave(p *Place[T]) {
	if p.line != l {
		return
	}
	if p.prev == nil {
		l.first = p.next
	} else {
		p.prev.next = p.next
	}
	if p.next == nil {
		l.last = p.prev
	} else {
		p.next.prev = p.prev
	}
	p.line, p.prev, p.next = nil, nil, nil
	l.len--
}
