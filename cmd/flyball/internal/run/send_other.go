//go:build !linux

package run

import (
	"io"
	"os"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/inputs"
)

func widen(*os.File) {}

func send(w *os.File, part inputs.Part) (int64, error) { return io.Copy(w, part.Reader()) }
