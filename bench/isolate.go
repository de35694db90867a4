package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"
)

// isolate runs a command that calls [answer] in a process of its own. If that
// dies or runs out of time, the error says why in a line.
func isolate[Out, In any](command string, in In, timeout time.Duration) (Out, error) {
	var out Out
	input, errInput := json.Marshal(in)
	self, errSelf := os.Executable()
	if err := errors.Join(errInput, errSelf, prepareChildren()); err != nil {
		return out, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, self, command)
	cmd.Env = append(os.Environ(), "GOTRACEBACK=none")
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		reason, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
		return out, cmp.Or(ctx.Err(), errors.New(cmp.Or(reason, err.Error())))
	}
	err = json.Unmarshal(output, &out)
	return out, err
}

// answer is the child's side of [isolate].
func answer[In, Out any](f func(In) (Out, error)) error {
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
