package template

import (
	"regexp"
	"strings"
)

// A hazard is a kind of value that would be misread, however it is quoted.
type hazard struct {
	value *regexp.Regexp
	why   string
}

var (
	ownCommand    = &hazard{regexp.MustCompile(``), "after the ;, & or line break that ends the command, it would be run as a program. Write {} where it belongs"}
	optionForHost = &hazard{regexp.MustCompile(`^-`), "ssh would take it for an option"}
	loginShell    = &hazard{regexp.MustCompile(`[$\n]|^$`), "sudo -i and sudo -s let a shell change it"}
)

// guard marks the holes among p's arguments that have a hazard.
func (c *call) guard(p *program, given options, operands, rest []string) {
	switch {
	case p == ssh && len(operands) > 0:
		for name, h := range c.holesIn(operands[0]) {
			if strings.HasPrefix(operands[0], name) {
				h.hazard, h.startsWord = optionForHost, false
			}
		}
	case p == sudo && given.has("-i -s --login --shell"):
		for _, h := range c.holesIn(strings.Join(rest, " ")) {
			h.hazard = loginShell
		}
		if len(rest) == 0 {
			c.shell(nil, nil)
		}
	}
}
