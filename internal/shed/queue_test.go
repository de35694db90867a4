package shed

import (
	"testing"

	"github.com/flyball-go/flyball/internal/gate"
)

func TestFullQueueShedsTheLeastImportant(t *testing.T) {
	var q queue
	join := func(level int) *call {
		w := &call{level: level, route: new(route), answer: make(chan gate.Ticket, 1)}
		q.join(w, 0, 0)
		return w
	}
	oldest := join(1)
	for range maxWaiting - 1 {
		join(1)
	}
	if low := join(0); len(low.answer) != 1 || len(oldest.answer) != 0 {
		t.Error("a low priority displaced a normal one")
	}
	if high := join(2); len(high.answer) != 0 || len(oldest.answer) != 1 || q.Len() != maxWaiting {
		t.Error("a high priority did not displace the oldest")
	}
}
