package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"
)

// A Job is an input. Its strings are bytes, in no particular encoding.
type Job struct {
	Input []string // a value from each source, or the columns of a line
	Names []string // of the columns, if it came with a header
	Table bool     // it is a row, which must have each cell that the command uses
}

// A Result is how a job ended.
type Result struct {
	Code    int       `json:"code"`              // as a shell gives it, or 255 if it timed out or has a Problem
	Problem string    `json:"problem,omitempty"` // why it was set aside, or has no output here
	Worker  string    `json:"worker"`
	Began   time.Time `json:"began,omitzero"`
	Seconds float64   `json:"seconds"`

	// Output is here, or else in Parts. [Queue.Output] reads either.
	Stdout []byte `json:"-"`
	Stderr []byte `json:"-"`
	Parts  Parts  `json:"parts,omitzero"`

	place // once it is stored
}

// Messages are lists of netstrings, such as "3:abc,0:,", which carry any bytes as
// they are. A job is a list of its values, a list of its names and, since format 2,
// "table" if it is a row. A result is JSON, standard output and standard error.

func pack[T string | []byte](fields ...T) (b []byte) {
	for _, f := range fields {
		b = strconv.AppendInt(b, int64(len(f)), 10)
		b = append(append(append(b, ':'), f...), ',')
	}
	return b
}

var errDamaged = errors.New("it is not in flyball's format")

func unpack[T string | []byte](b []byte) (fields []T, err error) {
	for len(b) > 0 {
		digits, rest, _ := bytes.Cut(b, []byte(":"))
		n, err := strconv.ParseUint(string(digits), 10, 31)
		if err != nil || int(n) >= len(rest) || rest[n] != ',' {
			return nil, errDamaged
		}
		fields, b = append(fields, T(rest[:n])), rest[n+1:]
	}
	return fields, nil
}

// Encode returns j as it is stored.
func (j Job) Encode() []byte {
	fields := [][]byte{pack(j.Input...), pack(j.Names...)}
	if j.Table {
		fields = append(fields, []byte("table"))
	}
	return pack(fields...)
}

// DecodeJob undoes [Job.Encode].
func DecodeJob(b []byte) (j Job, err error) {
	lists, err := unpack[[]byte](b)
	if err != nil || len(lists) < 2 || len(lists) > 3 {
		return j, errDamaged
	}
	j.Table = len(lists) == 3
	if j.Input, err = unpack[string](lists[0]); err != nil {
		return j, err
	}
	j.Names, err = unpack[string](lists[1])
	return j, err
}

func (r Result) encode() ([]byte, error) {
	head, err := json.Marshal(r)
	return pack(head, r.Stdout, r.Stderr), err
}

func decodeResult(b []byte) (r Result, err error) {
	fields, err := unpack[[]byte](b)
	if err != nil || len(fields) != 3 {
		return r, errDamaged
	}
	if err := json.Unmarshal(fields[0], &r); err != nil {
		return r, fmt.Errorf("%w: %w", errDamaged, err)
	}
	r.Stdout, r.Stderr = fields[1], fields[2]
	return r, nil
}
