package joblog

import (
	"cmp"
	"math"
	"slices"
)

// Done is the work in a log, in 16 bytes for each piece. The zero value has none.
type Done struct {
	items   []item // sorted
	numbers bitset
	foreign bitset // those of them that another tool or version logged
	last    int
}

// An item is an ID and the number of its job, laid out with no padding.
type item struct {
	words    uint64
	spelling uint32
	seq      int32
}

func (id ID) at(seq int) item { return item{id.words, id.spelling, int32(min(seq, math.MaxInt32))} }

func (a item) id() ID { return ID{a.words, a.spelling} }

func (a item) compare(b item) int {
	if a.words != b.words {
		return cmp.Compare(a.words, b.words)
	}
	return cmp.Or(cmp.Compare(a.spelling, b.spelling), cmp.Compare(a.seq, b.seq))
}

func (d *Done) add(r row) {
	d.numbers.add(r.seq)
	if r.foreign {
		d.foreign.add(r.seq)
	}
	d.last = max(d.last, r.seq)
	for _, id := range r.work {
		d.items = append(d.items, id.at(r.seq))
	}
}

// Has reports whether some job has the number seq.
func (d *Done) Has(seq int) bool { return d.numbers.has(seq) }

// Foreign reports whether job seq was logged by parallel or the first release,
// which give only its command, and quote it in their own ways.
func (d *Done) Foreign(seq int) bool { return d.foreign.has(seq) }

// Last returns the highest number of any job, or 0 if there is none.
func (d *Done) Last() int { return d.last }

// Claims hands out each piece of a log's work once, so that repeated inputs count
// as often as they occur. Its methods report whether they found a piece.
type Claims struct {
	items []item
	taken bitset     // by index
	next  map[ID]int // where to go on looking, for IDs that are repeated often
}

// longScan is how many repeats Any passes over before it keeps its place. Fewer costs memory, and more time.
const longScan = 64

// Claims starts one matching of inputs against d. Several may go on at once.
func (d *Done) Claims() *Claims { return &Claims{items: d.items, next: map[ID]int{}} }

// At claims id from the job numbered seq.
func (c *Claims) At(id ID, seq int) bool {
	i, found := c.search(id.at(seq))
	if !found || c.taken.has(i) {
		return false
	}
	c.taken.add(i)
	return true
}

// Any claims id from a job of any number.
func (c *Claims) Any(id ID) bool {
	first, _ := c.search(id.at(0))
	for i := max(first, c.next[id]); i < len(c.items) && c.items[i].id() == id; i++ {
		if i-first > longScan {
			c.next[id] = i
		}
		if !c.taken.has(i) {
			c.taken.add(i)
			return true
		}
	}
	return false
}

// Like claims id from the job numbered seq, however its command was quoted.
func (c *Claims) Like(id ID, seq int) bool {
	i, _ := c.search(item{words: id.words})
	for i < len(c.items) && c.items[i].words == id.words {
		spelled := c.items[i].id()
		claimed := c.At(spelled, seq)
		if claimed {
			return true
		}
		next, _ := c.search(spelled.at(math.MaxInt32))
		i = max(next, i+1)
	}
	return false
}

func (c *Claims) search(it item) (int, bool) {
	return slices.BinarySearchFunc(c.items, it, item.compare)
}

// A bitset is in pages, so that one huge number costs no more than a small one.
type bitset map[int]*[pageBits / 64]uint64

const pageBits = 1024

func (s *bitset) add(n int) {
	if *s == nil {
		*s = bitset{}
	}
	page := (*s)[n/pageBits]
	if page == nil {
		page = new([pageBits / 64]uint64)
		(*s)[n/pageBits] = page
	}
	page[n%pageBits/64] |= 1 << (n % 64)
}

func (s *bitset) has(n int) bool {
	page := (*s)[n/pageBits]
	return page != nil && page[n%pageBits/64]&(1<<(n%64)) != 0
}
