package gate

import "time"

// Load returns the limit, and how long recent tasks took. It must be called under the lock.
func (p *Pool[T]) Load() (limit int, typical time.Duration) {
	return p.gate.gov.Limit(), p.gate.gov.Typical()
}

// Bears is how many tasks could start without the guard's watching. It must be called under the lock.
func (p *Pool[T]) Bears() int { return p.gate.gov.Bears() }

// CountRefusal counts a refusal that the law is not to hear of. It must be called under the lock.
func (p *Pool[T]) CountRefusal() { p.gate.gov.CountRefusal() }

// Memory reads the process's memory as the guard does, and reports false where the
// guard does not watch it. It must be called under the lock.
func (g *Gate) Memory() (used, room int64, ok bool) {
	if g.pinned || g.gov.Host != nil {
		return 0, 0, false
	}
	return g.gov.Sensors.Memory()
}
