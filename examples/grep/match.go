package main

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"slices"
	"strconv"
	"sync"
)

// blockSize is how much is read at once. It is GNU grep's, so that both notice
// a late NUL at about the same line. Larger costs memory for each open file,
// and smaller costs system calls.
const blockSize = 96 << 10

var (
	blocks  = sync.Pool{New: func() any { return new([blockSize]byte) }}
	newline = []byte("\n")
)

// copyMatches writes each line of r that holds one of the patterns, after
// prefix and its number. Each write is of whole lines. Memory grows with the
// longest line, not with the file.
func copyMatches(w io.Writer, r io.Reader, patterns [][]byte, prefix string) error {
	matches := func(text []byte) bool {
		return slices.ContainsFunc(patterns, func(p []byte) bool { return bytes.Contains(text, p) })
	}
	buf := blocks.Get().(*[blockSize]byte)
	defer blocks.Put(buf)
	scanner := bufio.NewScanner(r)
	scanner.Buffer(buf[:], math.MaxInt)
	scanner.Split(wholeLines)

	var found []byte
	for n := 0; scanner.Scan(); {
		block := scanner.Bytes()
		if !matches(block) {
			n += bytes.Count(block, newline)
			continue
		}
		found = found[:0]
		for line := range bytes.Lines(block) {
			n++
			if matches(line) {
				found = appendMatch(found, prefix, n, line)
			}
		}
		if _, err := w.Write(found); err != nil {
			return err
		}
	}
	return scanner.Err()
}

func appendMatch(b []byte, prefix string, n int, line []byte) []byte {
	b = append(b, prefix...)
	b = strconv.AppendInt(b, int64(n), 10)
	b = append(b, ':')
	b = append(b, bytes.TrimSuffix(line, newline)...)
	return append(b, '\n')
}

// wholeLines splits off all the complete lines that have been read, and ends
// the scan at a NUL, which marks a file as binary.
func wholeLines(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if bytes.IndexByte(data, 0) >= 0 {
		return 0, nil, bufio.ErrFinalToken
	}
	end := bytes.LastIndexByte(data, '\n') + 1
	if atEOF {
		end = len(data)
	}
	if end == 0 {
		return 0, nil, nil // read more
	}
	return end, data[:end], nil
}
