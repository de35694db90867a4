package flynats

import (
	"strings"
	"testing"
)

func TestStoredHistories(t *testing.T) {
	got, err := parseHistory([]byte(`{"v":1,"failures":1,"refusals":7,"losses":2,"running":true,"cause":"busy"}`))
	if want := (history{Version: 1, Failures: 1, Refusals: 7, Losses: 3, Running: true, Cause: "busy"}); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := parseHistory([]byte(`{"v":2}`)); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("got %v", err)
	}
}
