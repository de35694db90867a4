// Package run is flyball run.
package run

import "github.com/spf13/cobra"

// Command returns the verb.
func Command() *cobra.Command { return &cobra.Command{Use: "run"} }
