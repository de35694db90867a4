package flyball_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/flyball-go/flyball"
)

func ExampleForEach() {
	pages := []string{"the quick brown fox", "jumps over", "the lazy dog"}
	var words atomic.Int64
	err := flyball.ForEach(context.Background(), pages, func(_ context.Context, page string) error {
		words.Add(int64(len(strings.Fields(page))))
		return nil
	})
	fmt.Println(words.Load(), err)
	// Output: 9 <nil>
}

func ExampleMap() {
	numbers, err := flyball.Map(context.Background(), []string{"3", "1", "2"}, func(_ context.Context, s string) (int, error) {
		return strconv.Atoi(s)
	})
	fmt.Println(numbers, err)
	// Output: [3 1 2] <nil>
}

func ExampleContinueOnError() {
	numbers, err := flyball.Map(context.Background(), []string{"1", "two", "3", "four"}, func(_ context.Context, s string) (int, error) {
		return strconv.Atoi(s)
	}, flyball.ContinueOnError())
	fmt.Println(numbers)
	fmt.Println(err)
	// Output:
	// [1 0 3 0]
	// item 1: strconv.Atoi: parsing "two": invalid syntax
	// item 3: strconv.Atoi: parsing "four": invalid syntax
}

func ExampleItemError() {
	ports := []string{"80", "http", "443"}
	err := flyball.ForEach(context.Background(), ports, func(_ context.Context, port string) error {
		_, err := strconv.Atoi(port)
		return err
	})
	if item, ok := errors.AsType[*flyball.ItemError](err); ok {
		fmt.Println("bad port:", ports[item.Index])
	}
	// Output: bad port: http
}

func ExampleGroup() {
	links := map[string][]string{
		"/":     {"/docs", "/blog"},
		"/docs": {"/", "/docs/api"},
		"/blog": {"/docs"},
	}
	ctx := context.Background()
	g := flyball.NewGroup(ctx)
	var seen sync.Map
	var fetched atomic.Int64
	var visit func(ctx context.Context, page string)
	visit = func(ctx context.Context, page string) {
		if _, again := seen.LoadOrStore(page, true); again {
			return
		}
		g.Go(ctx, func(ctx context.Context) error {
			fetched.Add(1)
			for _, link := range links[page] {
				visit(ctx, link) // with the callback's context, Go does not wait
			}
			return nil
		})
	}
	visit(ctx, "/")
	err := g.Wait()
	fmt.Println(fetched.Load(), err)
	// Output: 4 <nil>
}

func ExampleOverloaded() {
	statuses := []int{429, 503, 200} // what the server will answer
	err := flyball.ForEach(context.Background(), []string{"/report"}, func(_ context.Context, path string) error {
		status := statuses[0]
		statuses = statuses[1:]
		fmt.Println(path, status)
		if status == 429 || status == 503 {
			return flyball.Overloaded(fmt.Errorf("%s: status %d", path, status))
		}
		return nil
	})
	fmt.Println(err)
	// Output:
	// /report 429
	// /report 503
	// /report 200
	// <nil>
}

func ExampleLimiter_Acquire() {
	l := flyball.NewLimiter()
	var wg sync.WaitGroup
	var sum atomic.Int64
	for _, s := range []string{"1", "2", "3"} {
		p, err := l.Acquire(context.Background())
		if err != nil {
			break
		}
		wg.Go(func() {
			n, err := strconv.Atoi(s)
			sum.Add(int64(n))
			p.Release(err)
		})
	}
	wg.Wait()
	fmt.Println(sum.Load())
	// Output: 6
}

func ExampleLimiter_Do() {
	db := flyball.NewLimiter(flyball.WithName("db"))
	err := db.Do(context.Background(), func(context.Context) error {
		s := db.Stats()
		fmt.Println(s.Name, "has", s.InFlight, "in flight")
		return nil
	})
	fmt.Println(err)
	// Output:
	// db has 1 in flight
	// <nil>
}

// Nested loops can share one budget, even of a single slot.
func ExampleWithLimiter() {
	shared := flyball.WithLimiter(flyball.NewLimiter(flyball.WithMax(1)))
	rows := [][]int{{1, 2}, {3, 4}}
	squares, err := flyball.Map(context.Background(), rows, func(ctx context.Context, row []int) ([]int, error) {
		return flyball.Map(ctx, row, func(_ context.Context, n int) (int, error) { return n * n, nil }, shared)
	}, shared)
	fmt.Println(squares, err)
	// Output: [[1 4] [9 16]] <nil>
}
