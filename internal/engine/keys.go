package engine

import "container/heap"

const (
	// maxQueued bounds the items that wait for their keys, at about 50 bytes each. More
	// lets a loop find other keys past a longer run of one.
	maxQueued = 1 << 20

	// keyedWindow is how many of them a stage holds beyond its window, unless WithBuffer
	// says otherwise. More is slower to be held up by a stuck key, and holds more memory.
	keyedWindow = 1024

	// maxFree is how many items with free keys are kept in view, which need only be
	// as many as can start at once.
	maxFree = 1 << 13
)

// keys is a supply that gives out the items of another one at a time, each once the
// item before it with the same key has ended. An item that waits to be retried has not.
type keys struct {
	source  supply
	horizon *int             // the engine's
	last    map[uint64]*turn // of each key that is in use
	free    turns
	queued  int // items that wait for their keys
}

// A turn is an item's place among those of its key.
type turn struct {
	needy
	index int
	next  *turn
}

func (k *keys) ready(int) int {
	for k.source.ready(1) > 0 && len(k.free) < maxFree && k.queued < maxQueued {
		k.add(k.source.take(1))
	}
	if len(k.free) == 0 || k.free[0].index >= *k.horizon {
		return 0
	}
	return len(k.free)
}

func (k *keys) add(s span) {
	t := &turn{index: s.lo}
	t.needy, _ = s.body.(needy)
	key := t.need(t.index).key
	if before := k.last[key]; before != nil {
		before.next = t
		k.queued++
	} else {
		heap.Push(&k.free, t)
	}
	k.last[key] = t
}

func (k *keys) take(int) span {
	t, _ := heap.Pop(&k.free).(*turn)
	return span{lo: t.index, hi: t.index + 1, body: t}
}

func (k *keys) ended(s span, err error) {
	t, _ := s.body.(*turn)
	if t.next != nil {
		heap.Push(&k.free, t.next)
		k.queued--
	} else {
		delete(k.last, t.need(t.index).key)
	}
	s.body = t.needy
	k.source.ended(s, err)
}

// turns is a heap with the earliest item first, which is the one that a consumer waits for.
type turns []*turn

func (h *turns) Len() int           { return len(*h) }
func (h *turns) Less(i, j int) bool { return (*h)[i].index < (*h)[j].index }
func (h *turns) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }

func (h *turns) Push(x any) {
	t, _ := x.(*turn)
	*h = append(*h, t)
}

func (h *turns) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return t
}
