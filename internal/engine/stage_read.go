package engine

// blocksInWindow is how many blocks a stage's items are spread over. More hold less
// memory that is not in use, and cut more chunks short at their ends.
const blocksInWindow = 4

// A reader is the goroutine that fills a stage's inbox.
type reader[T, R any] struct {
	*stage[T, R]
	block *block[T, R] // that the next item goes in
	read  int
	until int // the end of the block or of the window
}

// fill reads the source for as long as the window has room.
func (s *stage[T, R]) fill(in Source[T]) {
	r, ctx := reader[T, R]{stage: s}, s.ctx
	if ctx.Err() != nil || !r.call(nil) {
		return
	}
	for item, err := range in(ctx) {
		if ctx.Err() != nil || !r.push(item, err) {
			return
		}
		if err != nil && !s.KeepGoing {
			break
		}
	}
	if ctx.Err() == nil { // or the source may have been cut short
		s.pool.Update(func() { s.closed = true })
		wake(s.news)
	}
}

// push adds an item or an error. It reports false if the stage has ended.
func (r *reader[T, R]) push(item T, err error) bool {
	b := r.block
	i := r.read - b.first
	r.read++
	if err != nil {
		return r.call(err)
	}
	b.in[i] = item
	if b.needs != nil {
		b.needs[i] = r.needOf(item)
	}
	r.inbox.read.Store(int64(r.read))
	if r.read < r.until && int64(r.read) < r.inbox.alert.Load() {
		return true
	}
	return r.call(nil)
}

// call starts what the latest items have made ready, and waits until there is room
// for the next. The latest is a fault if err is not nil.
func (r *reader[T, R]) call(err error) bool {
	for {
		var full bool
		r.pool.Update(func() {
			if err != nil {
				r.inbox.faults = append(r.inbox.faults, fault{r.read - 1, err})
				r.inbox.read.Store(int64(r.read))
				r.passFaults()
				err = nil
			}
			if r.block == nil || r.read == r.block.first+len(r.block.in) {
				r.extend()
			}
			r.until = min(r.consumed+r.capacity(), r.block.first+len(r.block.in))
			full = r.read >= r.until
			r.full = full
		})
		if !full {
			return true
		}
		select {
		case <-r.room:
		case <-r.ctx.Done():
			return false
		}
	}
}

// extend adds a block to the inbox.
func (r *reader[T, R]) extend() {
	n := r.capacity()/blocksInWindow + 1
	b := r.inbox.reuse(n)
	if b == nil {
		b = &block[T, R]{in: make([]T, n), process: r.process}
		if !r.whole { // a batch is copied to a block of its own
			b.out = make([]R, n)
		}
		if r.needOf != nil {
			b.needs = make([]need, n)
		}
	}
	b.first, b.left = r.read, len(b.in)
	r.block, r.inbox.blocks = b, append(r.inbox.blocks, b)
}
