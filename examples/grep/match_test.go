package main

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

var needle = [][]byte{[]byte("needle")}

func TestCopyMatches(t *testing.T) {
	long := strings.Repeat("x", 3*blockSize)
	for _, c := range []struct{ name, pattern, text, want string }{
		{"empty file", "", "", ""},
		{"once a line", "a", "aa\nb\nca\n", "f:1:aa\nf:3:ca\n"},
		{"no trailing newline", "a", "b\na", "f:2:a\n"},
		{"CRLF", "a", "a\r\nb\r\n", "f:1:a\r\n"},
		{"empty pattern", "", "a\n\n", "f:1:a\nf:2:\n"},
		{"not a regexp", "a.c", "abc\na.c\n", "f:2:a.c\n"},
		{"a pattern a line", "a\nc", "a\nb\nc\n", "f:1:a\nf:3:c\n"},
		{"not UTF-8", "a", "\xffa\n", "f:1:\xffa\n"},
		{"binary", "a", "a\n\x00\n", ""},
		{"late NUL", "a", "a\n" + long + "\x00\na\n", "f:1:a\n"},
		{"long line", "a", "b\n" + long + "a\na\n", "f:2:" + long + "a\nf:3:a\n"},
		{"across blocks", "abc", strings.Repeat("\n", blockSize-1) + "abc\n", "f:98304:abc\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got strings.Builder
			err := copyMatches(&got, strings.NewReader(c.text), bytes.Split([]byte(c.pattern), newline), "f:")
			if err != nil || got.String() != c.want {
				t.Errorf("got %.80q, %v, want %.80q", got.String(), err, c.want)
			}
		})
	}
}

func TestCopyMatchesReturnsReadError(t *testing.T) {
	want := errors.New("bad sector")
	if err := copyMatches(io.Discard, iotest.ErrReader(want), needle, ""); !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestCopyMatchesHoldsOneBlockAtATime(t *testing.T) {
	const line = "needle in a haystack\n"
	r := strings.NewReader(strings.Repeat(line, 50_000))
	printed := 0
	w := writerFunc(func(p []byte) (int, error) {
		if ahead := int(r.Size()) - r.Len() - printed*len(line); ahead > blockSize {
			t.Fatalf("read %d bytes ahead of the output", ahead)
		}
		printed += bytes.Count(p, newline)
		return len(p), nil
	})
	if err := copyMatches(w, r, needle, ""); err != nil || printed != 50_000 {
		t.Errorf("printed %d lines, with error %v", printed, err)
	}
}
