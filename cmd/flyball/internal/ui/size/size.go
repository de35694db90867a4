// Package size reads sizes in bytes as GNU parallel writes them.
package size

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

const units = "KMGTPE"

// Parse reads a size such as 512, 10k, 1.5G or 64MiB. K, M, G, T, P and E are
// powers of 1024, and in lower case powers of 1000, unless an i follows. A final
// B changes nothing. A fraction of a byte is dropped.
func Parse(s string) (int64, error) {
	// Compiled here, so that a run that gives no size does not pay for it.
	form := regexp.MustCompile(`^(\d+\.?\d*|\.\d+) ?(?:([KMGTPEkmgtpe])([iI]?))?[bB]?$`)
	m := form.FindStringSubmatch(strings.TrimSpace(s))
	if m == nil {
		return 0, fmt.Errorf("%q is not a size such as 512, 64K or 1.5G", s)
	}
	number, unit, binary := m[1], m[2], m[3] != ""
	n, ok := new(big.Rat).SetString(number)
	if ok && unit != "" {
		upper, base := strings.ToUpper(unit), int64(1000)
		if binary || unit == upper {
			base = 1024
		}
		for range strings.Index(units, upper) + 1 {
			n.Mul(n, big.NewRat(base, 1))
		}
	}
	if ok {
		if whole := new(big.Int).Quo(n.Num(), n.Denom()); whole.IsInt64() {
			return whole.Int64(), nil
		}
	}
	return 0, fmt.Errorf("the size %q is too large", s)
}

// Bytes is a size that can be the value of a flag.
type Bytes int64

// Set is [Parse], for pflag.
func (b *Bytes) Set(s string) error {
	n, err := Parse(s)
	if err == nil {
		*b = Bytes(n)
	}
	return err
}

// Type names the value in a page of help.
func (Bytes) Type() string { return "size" }

// String writes b exactly, in the largest unit that divides it.
func (b Bytes) String() string {
	unit := ""
	for i := 0; b != 0 && b%1024 == 0; i++ {
		b, unit = b/1024, units[i:i+1]
	}
	return strconv.FormatInt(int64(b), 10) + unit
}
