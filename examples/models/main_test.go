package main

import (
	"strings"
	"testing"
)

// There are more prompts than the quota holds at once, so some must wait for it.
func TestEveryPromptIsAnswered(t *testing.T) {
	var out strings.Builder
	err := run(100, &out)
	if got := out.String(); err != nil || !strings.Contains(got, "of 100 done") || !strings.Contains(got, "100 answers") {
		t.Errorf("got %v, and:\n%s", err, got)
	}
}
