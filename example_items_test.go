package flyball_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/flyball-go/flyball"
)

func ExampleWithKey() {
	type entry struct{ account, amount int }
	entries := []entry{{0, 100}, {1, 50}, {0, -70}, {1, -50}, {0, -30}}
	var balances [2]int // no lock is needed, since an account's entries run one at a time
	err := flyball.ForEach(context.Background(), entries, func(_ context.Context, e entry) error {
		if balances[e.account] += e.amount; balances[e.account] < 0 {
			return fmt.Errorf("account %d is overdrawn", e.account)
		}
		return nil
	}, flyball.WithKey(func(e entry) int { return e.account }))
	fmt.Println(balances, err)
	// Output: [0 0] <nil>
}

func ExampleWithSize() {
	type picture struct{ width, height int64 }
	pixels := func(p picture) int64 { return 4 * p.width * p.height }
	sizes, err := flyball.Map(context.Background(), []picture{{16, 16}, {1000, 500}}, func(_ context.Context, p picture) (int, error) {
		return len(make([]byte, pixels(p))), nil
	}, flyball.WithSize(pixels))
	fmt.Println(sizes, err)
	// Output: [1024 2000000] <nil>
}

func ExampleWithFinished() {
	var finished []bool
	numbers, err := flyball.Map(context.Background(), []string{"0", "one", "2"}, func(_ context.Context, s string) (int, error) {
		return strconv.Atoi(s)
	}, flyball.WithFinished(&finished), flyball.ContinueOnError())
	fmt.Println(numbers, finished, err != nil)
	// Output: [0 0 2] [true false true] true
}

func ExampleFlatten() {
	lines := flyball.FromSlice([]string{"one two", "", "three"})
	words := flyball.Stream(lines, func(_ context.Context, line string) ([]string, error) { return strings.Fields(line), nil })
	for word, err := range flyball.Flatten(words).All(context.Background()) {
		fmt.Println(word, err)
	}
	// Output:
	// one <nil>
	// two <nil>
	// three <nil>
}

func ExampleMonitor_Progress() {
	var m flyball.Monitor // another goroutine may read it while the loop runs
	err := flyball.ForEach(context.Background(), []string{"a", "b", "c"}, func(context.Context, string) error {
		return nil
	}, flyball.WithMonitor(&m))
	done, total := m.Progress()
	fmt.Println(done, "of", total, err)
	// Output: 3 of 3 <nil>
}
