package flygrpc

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// offer makes n calls a gap apart, and returns how long each took, or 0 if it was shed.
func offer(t *testing.T, s *Server, method string, n int, gap time.Duration, handle func(i int)) []time.Duration {
	took := make([]time.Duration, n)
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			start := time.Now()
			_, err := s.Unary(t.Context(), nil, &grpc.UnaryServerInfo{FullMethod: method}, func(context.Context, any) (any, error) {
				handle(i)
				return nil, nil
			})
			if err == nil {
				took[i] = time.Since(start)
			} else if status.Code(err) != codes.Unavailable {
				t.Error(err)
			}
		})
		time.Sleep(gap)
	}
	wg.Wait()
	return took
}

func TestSlowCallsAreNotOverload(t *testing.T) {
	for name, c := range map[string]struct {
		gap  time.Duration
		work func(i int) time.Duration
	}{
		"cold": {time.Second / 30, func(int) time.Duration { return 3 * time.Second }},
		"half become slow": {10 * ms, func(i int) time.Duration {
			if i > 200 && i%2 == 0 {
				return 2 * time.Second
			}
			return 5 * ms
		}},
	} {
		bubble(t, name, func(t *testing.T) {
			for i, took := range offer(t, &Server{}, "/a/Get", 800, c.gap, func(i int) { time.Sleep(c.work(i)) }) {
				if took != c.work(i) {
					t.Fatalf("call %d took %v", i, took)
				}
			}
		})
	}
}

func TestOverloadedMethodIsShedAlone(t *testing.T) {
	bubble(t, "", func(t *testing.T) {
		const workers, each, perSecond = 8, 20 * ms, 1200
		s, busy := &Server{}, make(chan struct{}, workers)
		var wg sync.WaitGroup
		wg.Go(func() {
			took := offer(t, s, "/a/Get", 400, 10*ms, func(int) { time.Sleep(5 * ms) })
			if slices.Min(took) != 5*ms || slices.Max(took) != 5*ms {
				t.Errorf("the other method took from %v to %v", slices.Min(took), slices.Max(took))
			}
		})
		took := offer(t, s, "/a/Report", 4*perSecond, time.Second/perSecond, func(int) {
			busy <- struct{}{}
			time.Sleep(each)
			<-busy
		})
		served := slices.DeleteFunc(took[perSecond:], func(d time.Duration) bool { return d == 0 })
		slices.Sort(served)
		if p99 := served[len(served)*99/100]; len(served) < perSecond*9/10 || p99 > 4*each {
			t.Errorf("served %d of a possible %d after the first second, with a p99 of %v", len(served), perSecond, p99)
		}
		wg.Wait()
	})
}
