//go:build !unix

package run

import (
	"context"
	"errors"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell"
)

func serveFIFO(context.Context, string, shell.Feed) (func() error, error) {
	return nil, errors.New("--fifo is not supported on this system. Use --cat")
}
