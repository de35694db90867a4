package queue

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
)

// A record is a line of results --json, less the output. JSON's strings can't hold
// all bytes, so what is not UTF-8 is given in base64 as well.
type record struct {
	Job        uint64   `json:"job"`
	Input      []string `json:"input"`
	InputBytes [][]byte `json:"input_base64,omitempty"`
	store.Result
}

// printJSON adds the output to the record in pieces, as it may not fit in memory.
func (r *reader) printJSON(ctx context.Context, j row) error {
	rec := record{Job: j.id.Number, Input: j.input, Result: j.result}
	rec.Parts = store.Parts{}
	if slices.ContainsFunc(j.input, func(s string) bool { return !utf8.ValidString(s) }) {
		for _, s := range j.input {
			rec.InputBytes = append(rec.InputBytes, []byte(s))
		}
	}
	head, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	_, _ = r.stdout.Write(bytes.TrimSuffix(head, []byte("}"))) // it keeps its first error
	stdout, stderr := r.queue.Output(ctx, j.result)
	rawOut, rawErr := r.queue.Output(ctx, j.result)
	if err := writeField(r.stdout, "stdout", stdout, rawOut); err != nil {
		return err
	}
	if err := writeField(r.stdout, "stderr", stderr, rawErr); err != nil {
		return err
	}
	_, err = r.stdout.WriteString("}\n")
	return err
}

// writeField writes text as a string. If that can't hold it, it adds again, which
// reads the same bytes, in base64.
func writeField(to *bufio.Writer, name string, text, again io.Reader) error {
	fmt.Fprintf(to, `,%q:"`, name)
	valid := true
	pieces := bufio.NewScanner(text)
	pieces.Split(wholeRunes)
	for pieces.Scan() {
		quoted, _ := json.Marshal(pieces.Text()) // a string always can be
		if _, err := to.Write(quoted[1 : len(quoted)-1]); err != nil {
			return err
		}
		valid = valid && utf8.Valid(pieces.Bytes())
	}
	if err := pieces.Err(); err != nil {
		return err
	}
	if !valid {
		fmt.Fprintf(to, `","%s_base64":"`, name)
		encoder := base64.NewEncoder(base64.StdEncoding, to)
		_, err := io.Copy(encoder, again)
		if err = errors.Join(err, encoder.Close()); err != nil {
			return err
		}
	}
	return to.WriteByte('"')
}

// wholeRunes is a [bufio.SplitFunc] that takes all that has come, short of a rune that is cut in two.
func wholeRunes(data []byte, atEOF bool) (int, []byte, error) {
	n := len(data)
	for i := max(n-utf8.UTFMax+1, 0); i < n && !atEOF; i++ {
		if !utf8.FullRune(data[i:]) {
			n = i
		}
	}
	if n == 0 {
		return 0, nil, nil
	}
	return n, data[:n], nil
}
