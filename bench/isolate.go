package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// A child is this program, run in a process of its own so that it may die.
type child struct {
	command string
	answers int // how many it is to give
	timeout time.Duration
	env     []string
}

// isolate gives c its input as JSON, and returns its answers. A death is a result
// and not an error: if any answers are missing, died says why in a line.
func isolate[Out, In any](c child, in In) (answers []Out, died string, err error) {
	input, errInput := json.Marshal(in)
	self, errSelf := os.Executable()
	if err := errors.Join(errInput, errSelf, prepareChildren()); err != nil {
		return nil, "", err
	}
	ctx, kill := context.WithTimeout(context.Background(), c.timeout)
	defer kill()
	cmd := exec.CommandContext(ctx, self, c.command)
	// A crash would otherwise print thousands of stacks.
	cmd.Env = append(append(os.Environ(), "GOTRACEBACK=none"), c.env...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, "", err
	}
	if err := cmd.Start(); err != nil {
		return nil, "", err
	}

	for decoder := json.NewDecoder(stdout); len(answers) < c.answers; {
		var out Out
		if err := decoder.Decode(&out); err != nil {
			exit := cmd.Wait()
			reason, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
			return answers, cmp.Or(reason, fmt.Sprint(cmp.Or(ctx.Err(), exit, err))), nil
		}
		answers = append(answers, out)
	}
	kill() // An overloaded server can take minutes to drain.
	_ = cmd.Wait()
	return answers, "", nil
}

// answer returns the child's side of [isolate], for a child that has one answer.
func answer[In, Out any](f func(In) (Out, error)) func([]string) error {
	return func([]string) error {
		var in In
		if err := errors.Join(json.NewDecoder(os.Stdin).Decode(&in), capMemory()); err != nil {
			return err
		}
		out, err := f(in)
		if err != nil {
			return err
		}
		return json.NewEncoder(os.Stdout).Encode(out)
	}
}
