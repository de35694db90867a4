package workload

import "time"

// newQueue is a server with k workers and an endless queue.
func newQueue(k int, service func() time.Duration) Task {
	workers := make(chan struct{}, k)
	return func() error {
		workers <- struct{}{}
		time.Sleep(service())
		<-workers
		return nil
	}
}

// newReject is a server with k workers and no queue.
func newReject(k int, service func() time.Duration) Task {
	workers := make(chan struct{}, k)
	return func() error {
		select {
		case workers <- struct{}{}:
		default:
			return ErrRefused
		}
		time.Sleep(service())
		<-workers
		return nil
	}
}
