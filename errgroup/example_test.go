package errgroup_test

import (
	"context"
	"fmt"
	"strconv"

	"github.com/flyball-go/flyball/errgroup"
)

func ExampleGroup() {
	fields := []string{"3", "1", "2"}
	numbers := make([]int, len(fields))
	var g errgroup.Group // no SetLimit: it finds its own
	for i, field := range fields {
		g.Go(func() (err error) {
			numbers[i], err = strconv.Atoi(field)
			return err
		})
	}
	err := g.Wait()
	fmt.Println(numbers, err)
	// Output: [3 1 2] <nil>
}

func ExampleWithContext() {
	g, ctx := errgroup.WithContext(context.Background())
	g.Go(func() error {
		<-ctx.Done() // a server, say, that runs until something else fails
		return ctx.Err()
	})
	g.Go(func() error {
		_, err := strconv.Atoi("http")
		return err
	})
	fmt.Println(g.Wait())
	// Output: strconv.Atoi: parsing "http": invalid syntax
}
