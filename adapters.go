package flyball

import "github.com/flyball-go/flyball/internal/gate"

// The adapters take the same options as the rest, and make their own gates.
func init() {
	gate.FromOptions = func(client bool, opts any) (gate.Config, int, error) {
		k := forLimiter
		if client {
			k = forClient
		}
		c := defaults
		err := c.apply(k, opts.([]Option))
		return c.gateConfig(), c.retries, err
	}
}
