package queue

import (
	"slices"
	"unicode/utf8"

	"github.com/flyball-go/flyball/internal/queue/store"
)

// A record is a line of results --json. JSON's strings can't hold all bytes, so
// what is not UTF-8 is given in base64 as well.
type record struct {
	Job   uint64   `json:"job"`
	Input []string `json:"input"`
	store.Result
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`

	InputBytes  [][]byte `json:"input_base64,omitempty"`
	StdoutBytes []byte   `json:"stdout_base64,omitempty"`
	StderrBytes []byte   `json:"stderr_base64,omitempty"`
}

func (j row) record() record {
	r := record{Job: j.seq, Input: j.input, Result: j.result, Stdout: string(j.result.Stdout), Stderr: string(j.result.Stderr)}
	if slices.ContainsFunc(j.input, func(s string) bool { return !utf8.ValidString(s) }) {
		for _, s := range j.input {
			r.InputBytes = append(r.InputBytes, []byte(s))
		}
	}
	if !utf8.Valid(j.result.Stdout) {
		r.StdoutBytes = j.result.Stdout
	}
	if !utf8.Valid(j.result.Stderr) {
		r.StderrBytes = j.result.Stderr
	}
	return r
}
