package evidence

import (
	"bytes"
	"encoding/json"
)

// An unwrapper undoes what log collectors do inside a line. What they put before
// one does no harm, since evidence is looked for anywhere in it.
type unwrapper struct{ partial []byte }

// unwrap returns a line's text, or nothing if the rest of it is still to come.
func (u *unwrapper) unwrap(line []byte) []byte {
	line = bytes.TrimRight(line, "\r\n")
	if nbsp := []byte("\u00a0"); bytes.Contains(line, nbsp) { // copied from a web page
		line = bytes.ReplaceAll(line, nbsp, []byte(" "))
	}
	if bytes.HasPrefix(line, []byte("{")) {
		return fromJSON(line)
	}
	// A Kubernetes node's files have "TIME stderr P piece", with F for the last piece.
	_, rest, _ := bytes.Cut(line, []byte(" "))
	if piece, ok := bytes.CutPrefix(rest, []byte("stderr P ")); ok && len(u.partial) < maxLine {
		u.partial = append(u.partial, piece...)
		return nil
	}
	if piece, ok := bytes.CutPrefix(rest, []byte("stderr F")); ok {
		u.partial = append(u.partial, bytes.TrimPrefix(piece, []byte(" "))...)
		line, u.partial = u.partial, u.partial[:0]
	}
	return line
}

// fromJSON returns the message of a line such as Docker's json-file driver writes,
// if it has evidence that the escapes would hide.
func fromJSON(line []byte) []byte {
	for _, escaped := range []string{`-\u003e`, `\"flyball\":`} {
		before, _, found := bytes.Cut(line, []byte(escaped))
		if !found {
			continue
		}
		var message string
		open := bytes.LastIndex(before, []byte(`"`))
		if err := json.NewDecoder(bytes.NewReader(line[max(open, 0):])).Decode(&message); err == nil {
			return []byte(message)
		}
	}
	return line
}
