package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"unicode"

	"github.com/flyball-go/flyball"
)

// The list is held in memory, so that every host can go at its own pace.
const (
	maxListBytes = 256 << 20
	maxURLBytes  = 64 << 10
)

// A target is a URL, with the number of its line.
type target struct {
	line int
	url  string
}

// shown returns t's URL with no password.
func (t target) shown() string {
	u, err := url.Parse(t.url)
	if err != nil {
		return hide(t.url)
	}
	return u.Redacted()
}

// hide drops all that may be a password from text that is not a valid URL.
func hide(text string) string {
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		return "xxxxx" + text[at:]
	}
	return text
}

// readList returns the list's URLs by host. It checks them all before any is fetched.
func readList(ctx context.Context, r io.Reader) (hosts [][]target, err error) {
	index := map[string]int{}
	number, size := 0, 0
	for text, err := range flyball.FromLines(r).All(ctx) {
		if err != nil {
			return nil, err
		}
		number++
		size += len(text) + 1
		if size > maxListBytes {
			return nil, fmt.Errorf("the list is over %d MiB: split it", maxListBytes>>20)
		}
		u, err := parseLine(text)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if u == nil {
			continue
		}
		host := strings.ToLower(u.Host)
		if _, ok := index[host]; !ok {
			index[host], hosts = len(hosts), append(hosts, nil)
		}
		hosts[index[host]] = append(hosts[index[host]], target{number, u.String()})
	}
	return hosts, nil
}

// parseLine returns nil for a blank line or a comment.
func parseLine(text string) (*url.URL, error) {
	text = strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' || r == '\x1a' // marks left by editors and by cat
	})
	if text == "" || text[0] == '#' {
		return nil, nil
	}
	if len(text) > maxURLBytes {
		return nil, fmt.Errorf("it is longer than %d KiB", maxURLBytes>>10)
	}
	for _, pair := range []string{`""`, `''`, `<>`} { // as spreadsheets and mail write them
		if len(text) > 1 && text[0] == pair[0] && text[len(text)-1] == pair[1] {
			text = text[1 : len(text)-1]
		}
	}
	if strings.ContainsFunc(text, unicode.IsSpace) {
		return nil, fmt.Errorf("%.80q has white space: want one URL a line, ended by LF or CRLF, with %%20 for a space", hide(text))
	}
	u, err := url.Parse(text)
	if err != nil && strings.Contains(text, "@") { // the cause may quote a part of the password
		return nil, fmt.Errorf("%.80q is not a URL: in a password, write %%2F for /, %%3F for ?, %%23 for # and %%25 for %%", hide(text))
	} else if err != nil {
		return nil, fmt.Errorf("%.80q is not a URL: %w", text, errors.Unwrap(err))
	}
	if u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, fmt.Errorf("%.80q does not start with http:// or https:// and a host; a comment starts with #", hide(text))
	}
	return u, nil
}
