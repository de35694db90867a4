package inputs

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns r without a byte-order mark, and as UTF-8 if the mark was UTF-16's.
// Other bytes pass unchanged.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, &eager{Transformer: unicode.BOMOverride(transform.Nop)})
}
