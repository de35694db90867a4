package template

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// plus are the replacement strings of --plus that take no argument.
var plus = map[string]meaning{
	"..":   {edit: stem(2), keepsName: true},
	"...":  {edit: stem(3), keepsName: true},
	"/..":  {edit: edit(baseName).then(stem(2)), keepsName: true},
	"/...": {edit: edit(baseName).then(stem(3)), keepsName: true},
	"+/":   {edit: beforeName},
	"+.":   {edit: extensions(1)},
	"+..":  {edit: extensions(2)},
	"+...": {edit: extensions(3)},
	"##":   {number: func(j Values) string { return strconv.Itoa(j.Total) }, total: true},
	"0#":   {number: func(j Values) string { return padded(j.Seq, j.Total) }, total: true},
	"0%":   {number: func(j Values) string { return padded(j.Slot, j.Slots) }},
	"slot": standard["%"],
}

func padded(n, most int) string { return fmt.Sprintf("%0*d", len(strconv.Itoa(most)), n) }

// A plusForm is a string of --plus that edits by a pattern, after bash's ${name#pattern} and its kin.
type plusForm struct {
	mark    string
	pattern string // with %s for the user's
	all     bool

	// What becomes of a match, unless it is given after a slash.
	keep    string
	recase  edit
	replace bool
}

// plusForms has each mark before any that it begins with.
var plusForms = []plusForm{
	{mark: "##", pattern: `^(?:%s)`},
	{mark: "#", pattern: `^(?U:%s)`},
	{mark: "%%", pattern: `(?:%s)$`},
	{mark: "%", pattern: `^((?s:.*))(?U:%s)$`, keep: "${1}"},
	{mark: "/#", pattern: `^(?:%s)`, replace: true},
	{mark: "/%", pattern: `(?:%s)$`, replace: true},
	{mark: "//", pattern: `%s`, replace: true, all: true},
	{mark: "/", pattern: `%s`, replace: true},
	{mark: "^^", pattern: `%s`, recase: upper, all: true},
	{mark: "^", pattern: `^(?:%s)`, recase: upper},
	{mark: ",,", pattern: `%s`, recase: lower, all: true},
	{mark: ",", pattern: `^(?:%s)`, recase: lower},
}

// parsePlus returns what the string of --plus with that ending stands for, if there is one.
func parsePlus(ending string) (m meaning, ok bool, err error) {
	if m, ok := plus[ending]; ok {
		return m, true, nil
	}
	if fallback, ok := strings.CutPrefix(ending, ":-"); ok {
		return meaning{edit: unchanged, fallback: fallback}, fallback != "", nil
	}
	if numbers, ok := strings.CutPrefix(ending, ":"); ok {
		m.edit = parseSubstring(numbers)
		return m, m.edit != nil, nil
	}
	switch ending {
	case "choose_k", "uniq", "host", "sshlogin", "hgrp", "agrp":
		return m, false, fmt.Errorf("it is not supported: test the inputs in the command, or write { %s } for the text", ending)
	}
	for _, form := range plusForms {
		if argument, ok := strings.CutPrefix(ending, form.mark); ok {
			m.edit, err = form.parse(argument)
			return m, m.edit != nil, err
		}
	}
	return m, false, nil
}

// parse returns nil if argument is not of this form.
func (form plusForm) parse(argument string) (edit, error) {
	pattern, with, slash := argument, form.keep, true
	if form.replace {
		pattern, with, slash = strings.Cut(argument, "/")
		with = strings.ReplaceAll(with, "$", "$$")
	}
	if pattern == "" || !slash {
		return nil, nil
	}
	re, err := regexp.Compile(fmt.Sprintf(form.pattern, pattern))
	switch {
	case err != nil:
		return nil, fmt.Errorf("its pattern is a regular expression, where .* is the shell's *: %w", err)
	case form.recase != nil:
		return func(v string) string { return re.ReplaceAllStringFunc(v, form.recase) }, nil
	}
	return substitute(re, with, form.all), nil
}

// parseSubstring reads OFFSET or OFFSET:LENGTH, which count characters. It returns nil for other text.
func parseSubstring(numbers string) edit {
	first, second, bounded := strings.Cut(numbers, ":")
	offset, err := strconv.ParseUint(first, 10, 31)
	length, noLength := strconv.ParseUint(second, 10, 31)
	if err != nil || bounded && noLength != nil {
		return nil
	}
	return func(v string) string {
		v = v[afterCharacters(v, offset):]
		if bounded {
			return v[:afterCharacters(v, length)]
		}
		return v
	}
}

func afterCharacters(v string, n uint64) (at int) {
	for at := range v {
		if n == 0 {
			return at
		}
		n--
	}
	return len(v)
}
