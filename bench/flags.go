package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// flags are those of one command. Each checks its value as it is parsed.
type flags struct{ *flag.FlagSet }

// newFlags puts usage at the top of -help.
func newFlags(usage string) flags {
	fs := flag.NewFlagSet("bench", flag.ExitOnError)
	fs.Usage = func() {
		log.Printf("Usage: %s\n\nFlags:", usage)
		fs.PrintDefaults()
	}
	return flags{fs}
}

// parse ends the program if args are wrong.
func (fs flags) parse(args []string) {
	_ = fs.Parse(args) // it exits on an error
	if fs.NArg() > 0 {
		log.Fatalf("bench: unexpected argument %q", fs.Arg(0))
	}
	if os.Getenv("FLYBALL_LIMIT") != "" {
		log.Print("warning: FLYBALL_LIMIT is set, so flyball will not tune itself")
	}
}

// define adds a flag whose text, and whose default too, is read by parse.
func define[T any](fs flags, name, value, usage string, parse func(string) (T, error)) *T {
	v := new(T)
	set := func(text string) (err error) {
		*v, err = parse(text)
		return err
	}
	if err := set(value); err != nil {
		panic(fmt.Sprintf("the default of -%s: %v", name, err))
	}
	fs.Func(name, usage, set)
	fs.Lookup(name).DefValue = value
	return v
}

func (fs flags) count(name string, value int, usage string) *int {
	return define(fs, name, strconv.Itoa(value), usage, between(1, math.MaxInt32, strconv.Atoi))
}

func (fs flags) duration(name string, value, least, most time.Duration, usage string) *time.Duration {
	return define(fs, name, value.String(), usage, between(least, most, time.ParseDuration))
}

func (fs flags) number(name string, value, least, most float64, usage string) *float64 {
	parse := func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }
	return define(fs, name, fmt.Sprint(value), usage, between(least, most, parse))
}

// choose adds a flag that picks some of all by name. The default is all of them.
func choose[T any](fs flags, flagName, usage string, all []T, name func(T) string) *[]T {
	names := collect(all, name)
	indexes := list(func(word string) ([]int, error) {
		i := slices.Index(names, word)
		if i < 0 {
			return nil, fmt.Errorf("want one of %v", names)
		}
		return []int{i}, nil
	})
	return define(fs, flagName, strings.Join(names, ","), usage, func(text string) ([]T, error) {
		chosen, err := indexes(text)
		return collect(chosen, func(i int) T { return all[i] }), err
	})
}

// itself names a choice that is a string.
func itself[T ~string](s T) string { return string(s) }

func between[T cmp.Ordered](least, most T, parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (T, error) {
		v, err := parse(text)
		if inRange := v >= least && v <= most; err != nil || !inRange {
			return v, fmt.Errorf("want from %v to %v", least, most)
		}
		return v, nil
	}
}

// list returns a parser of comma-separated words, which drops repeats.
func list[T comparable](parse func(string) ([]T, error)) func(string) ([]T, error) {
	return func(text string) (all []T, _ error) {
		for word := range strings.SplitSeq(text, ",") {
			values, err := parse(strings.TrimSpace(word))
			if err != nil {
				return nil, fmt.Errorf("%q: %w", word, err)
			}
			for _, v := range values {
				if !slices.Contains(all, v) {
					all = append(all, v)
				}
			}
		}
		return all, nil
	}
}
