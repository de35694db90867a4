package getopt

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// A Section is options that help shows under one title.
type Section struct {
	Title   string
	Options []Option
}

// Describe gives verb its page of help and its completions, and leaves the parsing
// of its arguments to it.
func Describe(verb *cobra.Command, sections ...Section) {
	verb.DisableFlagParsing = true
	verb.SetUsageFunc(func(verb *cobra.Command) error {
		_, err := fmt.Fprintf(verb.OutOrStderr(), "Usage:\n  %s %s\n\nExamples:\n%s\n%s",
			verb.Parent().CommandPath(), verb.Use, verb.Example, page(sections))
		return err
	})
	for _, s := range sections {
		for _, o := range s.Options {
			if o.Help != "" && o.long() != "" {
				verb.Flags().BoolP(o.long(), o.letter(), false, o.Help)
			}
		}
	}
}

func page(sections []Section) string {
	var text strings.Builder
	for _, s := range sections {
		fmt.Fprintf(&text, "\n%s:\n", s.Title)
		for _, o := range s.Options {
			if o.Help != "" {
				fmt.Fprintf(&text, "  %-28s %s\n", o.synopsis(), o.Help)
			}
		}
	}
	return text.String()
}

func (o Option) synopsis() string {
	names := "    --" + o.long()
	if o.long() == "" {
		names = "-" + o.letter()
	} else if o.letter() != "" {
		names = "-" + o.letter() + ", --" + o.long()
	}
	if o.Optional {
		return names + "[=" + o.Value + "]"
	}
	return names + " " + o.Value
}

func (o Option) long() string   { return o.firstName(true) }
func (o Option) letter() string { return o.firstName(false) }

func (o Option) firstName(long bool) string {
	for name := range strings.FieldsSeq(o.Names) {
		if len(name) > 1 == long {
			return name
		}
	}
	return ""
}
