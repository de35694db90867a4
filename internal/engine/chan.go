package engine

import "context"

// Chan is flyball.Source.Chan.
func Chan[T any](ctx context.Context, defaults *Settings, in Source[T]) (items <-chan T, stop func() error) {
	s := *defaults
	s.KeepGoing = true
	c := new(call)
	c.begin(ctx, &s)
	out, done := make(chan T), make(chan struct{})
	var whole bool
	go func() {
		defer close(done)
		defer close(out)
		returned := false
		defer c.catch(&returned)
		whole = send(c, in, out)
		returned = true
	}()
	return out, func() error {
		interrupted := ctx.Err() != nil
		c.cancel(nil)
		<-done
		return c.end(interrupted && !whole)
	}
}

// send reports whether it reached the end of in.
func send[T any](c *call, in Source[T], out chan<- T) bool {
	for item, err := range in(c.ctx) {
		switch {
		case c.ctx.Err() != nil:
			return false
		case err != nil:
			c.fail(0, err)
			continue
		}
		select {
		case out <- item:
		case <-c.ctx.Done():
			return false
		}
	}
	return c.ctx.Err() == nil // or the source may have been cut short
}
