package template

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A call is a simple command, as the program that it starts will see it.
type call struct {
	*survey
	language syntax.LangVariant // of the shell that runs it
	stdin    *string            // a shell that reads it leaves it empty
	scripted bool               // it has handed a script to a shell
	err      error
}

// examine surveys the scripts that the command words hands to other shells.
func (c *call) examine(words []string) error {
	c.follow(words)
	if c.scripted || words[0] == "echo" || words[0] == "printf" {
		return c.err
	}
	// Behind a program that we don't know, sh -c and a script of several words
	// can hardly mean anything else.
	for i, word := range words {
		if _, ok := languages[shellKind(word)]; !ok {
			continue
		}
		given, _, rest := anyShell.parse(words[i+1:])
		if given.has("-c") && len(rest) > 0 && strings.ContainsAny(rest[0], blanks) {
			c.follow(words[i:])
			break
		}
	}
	return c.err
}

// follow goes from a command to the one that it runs, until it comes to a script
// or to a program that we don't know.
func (c *call) follow(words []string) {
	for len(words) > 0 && assignment.MatchString(words[0]) { // as env and sudo take them
		name, value, _ := strings.Cut(words[0], "=")
		c.assign(name, value)
		words = words[1:]
	}
	if len(words) == 0 {
		return
	}
	c.runs(words[0])
	if language, ok := languages[shellKind(words[0])]; ok {
		c.language = language
		c.start(anyShell, words[1:])
	} else if p := programs[path.Base(words[0])]; p != nil {
		c.start(p, words[1:])
	}
}

var assignment = regexp.MustCompile(`^\w+=`)

func (c *call) start(p *program, args []string) {
	given, operands, rest := p.parse(args)
	c.guard(p, given, operands, rest)
	if script, ok := given.first(p.script); ok {
		c.script(script, false)
		return
	}
	switch p.rest {
	case aCommand:
		c.follow(rest)
	case aShell:
		c.shell(given, rest)
	case joinedWords:
		switch {
		case p == ssh && len(rest) == 0:
			c.shell(nil, nil)
		case p != ssh && given.has("-x --exec"): // watch, told to use no shell
			c.follow(rest)
		default:
			c.script(strings.Join(rest, " "), true)
		}
	case findActions:
		for i, arg := range args {
			if slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, arg) {
				c.follow(untilSemicolon(args[i+1:]))
			}
		}
	default:
		if len(rest) > 0 {
			c.startFirst(p, given, rest[0], rest[1:])
		}
	}
}

// startFirst is for the roles that set the first of the remaining arguments apart.
func (c *call) startFirst(p *program, given options, first string, others []string) {
	switch {
	case p.rest == aScript:
		c.script(first, false)
	case p.rest == otherCode && !given.has("-"):
		c.runs(first)
	case p.rest == anImage:
		c.runs(first)
		if entry, ok := given["--entrypoint"]; ok {
			others = append([]string{entry}, others...)
		}
		c.follow(others)
	case p.rest == aVerb:
		c.runs(first)
		if verb := p.verbs[first]; verb != nil {
			c.start(verb, others)
		}
	}
}

func untilSemicolon(words []string) []string {
	if end := slices.IndexFunc(words, func(w string) bool { return w == ";" || w == "+" }); end >= 0 {
		return words[:end]
	}
	return words
}

// shell follows a shell to its script: in an argument, on its input or in a file.
func (c *call) shell(given options, args []string) {
	switch {
	case given.has("-c") && len(args) > 0:
		c.parameters(0, args[1:])
		c.script(args[0], false)
	case given.has("-s") || len(args) == 0:
		c.parameters(1, args)
		script := *c.stdin
		*c.stdin = ""
		c.script(script, false)
	default:
		c.runs(args[0])
	}
}

// parameters notes the values of $first and those after it.
func (c *call) parameters(first int, values []string) {
	for i, value := range values {
		c.assign(strconv.Itoa(first+i), value)
		if first+i > 0 {
			c.assign("@", value)
			c.assign("*", value)
		}
	}
}

// script surveys code, which another shell will run. If it was joined from
// several words, a hole may still become several words of the outer shell.
func (c *call) script(code string, joined bool) {
	c.scripted = true
	holes := c.holesIn(code)
	if name := strings.Trim(code, blanks); holes[name] != nil { // the input is meant as a script
		holes[name].startsWord, c.inputRuns = false, true
		return
	}
	c.inputRuns = c.inputRuns || strings.Contains(code, fromInput)
	for _, h := range holes {
		if outer := &h.contexts[len(h.contexts)-1]; !joined {
			outer.list, h.word = false, nil
		}
	}
	c.err = errors.Join(c.err, c.read(code, c.language, c.stdin))
}
