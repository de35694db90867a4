package evidence

import "bytes"

// A cursor reads a line from left to right. After one mismatch it stays failed, so
// a parser checks once, at the end. Regular expressions take ten times as long.
type cursor struct {
	rest   []byte
	failed bool
}

// skip passes over text if that comes next.
func (c *cursor) skip(text string) bool {
	if len(c.rest) < len(text) || string(c.rest[:len(text)]) != text {
		return false
	}
	c.rest = c.rest[len(text):]
	return true
}

// seek passes over everything up to the end of text.
func (c *cursor) seek(text string) bool {
	_, rest, found := bytes.Cut(c.rest, []byte(text))
	if found {
		c.rest = rest
	}
	return found
}

func (c *cursor) want(text string) {
	if !c.skip(text) {
		c.failed = true
	}
}

func (c *cursor) atDigit() bool { return len(c.rest) > 0 && '0' <= c.rest[0] && c.rest[0] <= '9' }

// number reads digits with an optional fraction, and then the given text.
func (c *cursor) number(then string) float64 {
	const maxDigits = 15
	x, scale, digits := 0.0, 1.0, 0
	for fraction := false; c.atDigit(); {
		x, c.rest, digits = 10*x+float64(c.rest[0]-'0'), c.rest[1:], digits+1
		if fraction {
			scale *= 10
		} else {
			fraction = c.skip(".")
		}
	}
	if c.want(then); digits == 0 || digits > maxDigits {
		c.failed = true
		return 0
	}
	return x / scale
}
