package sim

import (
	"math"
	"math/rand/v2"
	"time"
)

// Times draws the durations of some work.
type Times func(*rand.Rand) time.Duration

func scale(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }

// Constant always takes d.
func Constant(d time.Duration) Times { return func(*rand.Rand) time.Duration { return d } }

// Uniform is spread evenly within a share of the mean on either side.
func Uniform(mean time.Duration, share float64) Times {
	return func(r *rand.Rand) time.Duration { return scale(mean, 1+share*(2*r.Float64()-1)) }
}

// Exponential has no memory.
func Exponential(mean time.Duration) Times {
	return func(r *rand.Rand) time.Duration { return scale(mean, r.ExpFloat64()) }
}

// LogNormal has a tail that grows heavier with sigma.
func LogNormal(mean time.Duration, sigma float64) Times {
	return func(r *rand.Rand) time.Duration { return scale(mean, math.Exp(sigma*r.NormFloat64()-sigma*sigma/2)) }
}

// Mix draws from rare with the given chance, and otherwise from common.
func Mix(common Times, chance float64, rare Times) Times {
	return func(r *rand.Rand) time.Duration {
		if r.Float64() < chance {
			return rare(r)
		}
		return common(r)
	}
}
