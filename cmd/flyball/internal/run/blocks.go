package run

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"math/bits"
	"os"
	"runtime"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/inputs"
)

// With no --block, the blocks of a stream grow with what has been read, so that a
// large input pays for few starts. They go by bytes and not by time, so that the
// same input is cut in the same places.
const (
	firstBlock = 1 << 20 // as in parallel
	// Each running job holds its block in memory, and more than this saves little.
	largestBlock = 8 << 20
	// A block is at most one part in this many of each CPU's work so far. With fewer,
	// CPUs idle longer while the last blocks run.
	blocksPerCPU = 16
	// partsPerSlot is the same for --pipepart, which knows the size ahead. It is parallel's.
	partsPerSlot = 10
)

func (p *plan) openBlocks(sources []string) error {
	files, only := p.inputs.FileNames(sources)
	switch {
	case len(p.command) == 0:
		return errors.New("--pipe and --pipepart need a command")
	case p.parts && (!only || len(files) == 0):
		return errors.New("--pipepart needs files, which follow -a or four colons, and no other source")
	case !p.parts && (!only || len(files) > 0):
		return errors.New("--pipe reads standard input, and no other source: use --pipepart for a file")
	}
	var size int64
	for _, name := range files {
		whole, err := inputs.OpenWhole(name)
		if err != nil {
			return err
		}
		p.whole, size = append(p.whole, whole), size+whole.Size
	}
	records, filter, err := p.records()
	if err != nil {
		return err
	}
	b := inputs.Blocks{
		Records: records, Size: p.blockSize(size), Count: max(0, p.maxArgs),
		SkipFirst: p.inputs.SkipFirst, Header: p.headerLines, CSV: p.inputs.CSV,
	}
	blocks := p.cut(b, filter)
	if p.roundRobin {
		p.all = p.deal(blocks)
		return nil
	}
	p.all = func(yield func(task, error) bool) {
		for piece, err := range blocks {
			if !yield(task{block: &block{Block: piece}, forms: p.parsed}, err) {
				return
			}
		}
	}
	return nil
}

// records returns where the input may be cut, and what is then done to a block.
func (c *config) records() (r inputs.Records, filter func([]byte) []byte, err error) {
	border := c.border
	if !c.bordered {
		r, border = inputs.Lines(c.lines, c.inputs.CSV), inputs.Border{End: "\n"}
	} else {
		if !border.Regexp {
			border.End, _ = inputs.Unescape(border.End) // any other backslash is text
			border.Start, _ = inputs.Unescape(border.Start)
		}
		r, err = border.Records()
	}
	filter = func(block []byte) []byte { return block }
	if err == nil && c.removeBorders {
		filter, err = border.Remover()
	}
	return r, filter, err
}

// blockSize returns the size of a block after so many bytes. size is that of the files of --pipepart.
func (c *config) blockSize(size int64) func(read int64) int64 {
	fixed := c.block
	switch {
	case c.parts && fixed <= 0:
		fixed = 1 + size/int64(min(c.slots(), maxSlots))/cmp.Or(-fixed, partsPerSlot)
	case fixed == 0 && (c.joblog != "" || c.roundRobin): // a log may be resumed on any machine, or by parallel
		fixed = firstBlock
	case fixed == 0:
		shares := int64(blocksPerCPU * max(2, c.Pool.Fixed, runtime.NumCPU()))
		return func(read int64) int64 { // by doubling, so that one block's memory fits the next
			return min(int64(firstBlock)<<bits.Len64(uint64(read/shares/(2*firstBlock))), largestBlock)
		}
	}
	return func(int64) int64 { return fixed }
}

// cut yields the blocks of the files, or else of standard input. An error ends it.
func (p *plan) cut(b inputs.Blocks, filter func([]byte) []byte) iter.Seq2[inputs.Block, error] {
	return func(yield func(inputs.Block, error) bool) {
		for _, whole := range p.whole {
			for part, err := range b.Parts(whole) {
				if !yield(part, err) || err != nil {
					return
				}
			}
		}
		if p.parts {
			return
		}
		widen(os.Stdin)
		for piece, err := range b.Read(os.Stdin) {
			if p.inputs.SkipEmpty && err == nil {
				piece.Data = withoutBlankLines(piece.Data)
				if len(piece.Data) == 0 {
					continue
				}
			}
			piece.Data = filter(piece.Data)
			if !yield(piece, err) {
				return
			}
		}
	}
}

func withoutBlankLines(text []byte) []byte {
	kept := text[:0]
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) > 0 {
			kept = append(kept, line...)
		}
	}
	return kept
}
