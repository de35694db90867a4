// Package xargs is flyball xargs.
package xargs

import "github.com/spf13/cobra"

// Command returns the verb.
func Command() *cobra.Command { return &cobra.Command{Use: "xargs"} }
