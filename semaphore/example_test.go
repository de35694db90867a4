package semaphore_test

import (
	"context"
	"fmt"
	"sync"

	"github.com/flyball-go/flyball/semaphore"
)

// Acquiring before the go statement bounds the goroutines as well as the work.
func Example() {
	ctx := context.Background()
	sem := semaphore.New(2)
	squares := make([]int, 5)

	var wg sync.WaitGroup
	for i := range squares {
		if err := sem.Acquire(ctx); err != nil {
			break
		}
		wg.Go(func() {
			defer sem.Release()
			squares[i] = i * i
		})
	}
	wg.Wait()
	fmt.Println(squares)
	// Output: [0 1 4 9 16]
}

// A lower limit takes hold as slots are released.
func ExampleSemaphore_SetLimit() {
	sem := semaphore.New(2)
	fmt.Println("two taken:", sem.TryAcquire(), sem.TryAcquire())

	sem.SetLimit(1)
	sem.Release()
	fmt.Println("room with one held:", sem.TryAcquire())
	sem.Release()
	fmt.Println("room with none held:", sem.TryAcquire())
	// Output:
	// two taken: true true
	// room with one held: false
	// room with none held: true
}
