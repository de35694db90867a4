// Package jobserver is a client of GNU make's jobserver: a pipe that holds a
// byte for each job that may run, beyond the one that every client is owed.
package jobserver

import (
	"strconv"
	"strings"
)

// An address is where the tokens are: a named pipe, or else inherited descriptors.
type address struct {
	fifo        string
	read, write int
}

// parse finds the jobserver in MAKEFLAGS. The last mention counts.
func parse(makeflags string) (address, bool) {
	var value string
	for _, word := range words(makeflags) {
		if word == "--" { // variables follow
			break
		}
		if name, v, _ := strings.Cut(word, "="); name == "--jobserver-auth" || name == "--jobserver-fds" {
			value = v
		}
	}
	if path, ok := strings.CutPrefix(value, "fifo:"); ok {
		return address{fifo: path}, path != ""
	}
	r, w, _ := strings.Cut(value, ",")
	read, errRead := strconv.ParseInt(r, 10, 20)
	write, errWrite := strconv.ParseInt(w, 10, 20)
	return address{read: int(read), write: int(write)}, errRead == nil && errWrite == nil
}

// words splits at blanks that no backslash protects.
func words(s string) []string {
	var all []string
	var word []byte
	for i := 0; i < len(s); i++ {
		switch {
		case s[i] == '\\' && i+1 < len(s):
			i++
			word = append(word, s[i])
		case s[i] == ' ' || s[i] == '\t':
			all, word = append(all, string(word)), word[:0]
		default:
			word = append(word, s[i])
		}
	}
	return append(all, string(word))
}
