package flyball_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/flyball-go/flyball"
)

func ExampleRange() {
	squares := make([]int, 6)
	err := flyball.Range(context.Background(), len(squares), func(_ context.Context, lo, hi int) error {
		for i := lo; i < hi; i++ {
			squares[i] = i * i
		}
		return nil
	})
	fmt.Println(squares, err)
	// Output: [0 1 4 9 16 25] <nil>
}

func ExampleReduce() {
	sum, err := flyball.Reduce(context.Background(), 1000, func(_ context.Context, lo, hi int) (int, error) {
		sum := 0
		for i := lo; i < hi; i++ {
			sum += i
		}
		return sum, nil
	}, func(a, b int) int { return a + b })
	fmt.Println(sum, err)
	// Output: 499500 <nil>
}

func ExampleStream() {
	words := flyball.FromSlice([]string{"1", "2", "three", "4"})
	numbers := flyball.Stream(words, func(_ context.Context, s string) (int, error) { return strconv.Atoi(s) })
	tens := flyball.Stream(numbers, func(_ context.Context, n int) (int, error) { return 10 * n, nil })
	for n, err := range tens.All(context.Background()) {
		fmt.Println(n, err)
	}
	// Output:
	// 10 <nil>
	// 20 <nil>
	// 0 item 2: strconv.Atoi: parsing "three": invalid syntax
}

func ExampleBatch() {
	rows := flyball.FromSlice(make([]string, 1000))
	insert := func(_ context.Context, batch []string) (int, error) { return len(batch), nil }
	done := 0 // every row before this one is in, so it is where to resume
	for n, err := range flyball.Batch(rows, insert, flyball.WithMaxBatch(500)).All(context.Background()) {
		if err != nil {
			fmt.Println(err)
			break
		}
		done += n
	}
	fmt.Println(done)
	// Output: 1000
}

func ExampleFromLines() {
	for line, err := range flyball.FromLines(strings.NewReader("one\r\n\nthree")).All(context.Background()) {
		fmt.Printf("%q %v\n", line, err)
	}
	// Output:
	// "one" <nil>
	// "" <nil>
	// "three" <nil>
}

func ExampleSource_Chan() {
	items, stop := flyball.FromSlice([]string{"a", "b"}).Chan(context.Background())
	for item := range items {
		fmt.Println(item)
	}
	fmt.Println(stop())
	// Output:
	// a
	// b
	// <nil>
}

func ExampleMonitor() {
	var m flyball.Monitor
	parse := func(_ context.Context, s string) (int, error) { return strconv.Atoi(s) }
	numbers := flyball.Stream(flyball.FromSlice([]string{"1", "2"}), parse, flyball.WithName("parse"), flyball.WithMonitor(&m))
	for n, err := range numbers.All(context.Background()) {
		fmt.Println(n, err)
	}
	for _, stage := range m.Stages() {
		fmt.Println(stage.Name, "passed", stage.Items) // print stage itself for its state and sizes
	}
	// Output:
	// 1 <nil>
	// 2 <nil>
	// parse passed 2
}
