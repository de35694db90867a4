package inputs

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// A pass is one reading of a List.
type pass struct {
	*List
	yield   func([]string, error) bool
	headers map[*source][]string

	uses    Uses // nil once called
	names   []string
	columns []int

	// A pass that only checks needs each row once, and not every combination.
	once bool
	read int // how many of the last groups have been read through
}

func (l *List) newPass(uses Uses, yield func([]string, error) bool) *pass {
	return &pass{List: l, uses: uses, yield: yield, headers: map[*source][]string{}}
}

// combine yields prefix with every combination of groups, and reports whether to go on.
func (p *pass) combine(prefix []row, groups [][]*source) bool {
	if len(groups) == 0 {
		return p.emit(prefix)
	}
	for rows, err := range p.zip(groups[0]) {
		if err != nil {
			p.yield(nil, err)
			return false
		}
		if !p.combine(append(prefix, rows...), groups[1:]) {
			return false
		}
		if p.once && len(groups) <= p.read {
			break
		}
	}
	p.read = max(p.read, len(groups))
	return true
}

// emit yields the input that a row of each source makes, and reports whether to go on.
func (p *pass) emit(rows []row) bool {
	var input []string
	for _, r := range rows {
		input = append(input, r.cells...)
	}
	if p.flags.SkipEmpty && blank(input) {
		return true
	}
	if err := p.check(rows, input); err != nil {
		p.yield(nil, err)
		return false
	}
	return p.yield(input, nil)
}

// check returns an error if the command does not fit the header, or uses a cell
// that a table's row lacks.
func (p *pass) check(rows []row, input []string) (err error) {
	if uses := p.uses; uses != nil {
		for _, s := range p.sources {
			p.names = append(p.names, p.headers[s]...)
		}
		p.uses = nil
		p.columns, err = uses(p.names)
		if err != nil {
			return err
		}
	}
	if p.flags.AllowEmpty {
		return nil
	}
	for _, column := range p.columns {
		i := column - 1
		if column < 0 {
			i = len(input) + column
		}
		r, present := rowAt(rows, i), 0 <= i && i < len(input)
		if column == 0 || !p.flags.isTable(r.source) || present && trim(input[i]) != "" {
			continue
		}
		name := fmt.Sprint(column)
		if 0 <= i && i < len(p.names) && p.names[i] != "" {
			name = p.names[i]
		}
		if !present {
			return fmt.Errorf("%s: the command uses {%s}, and the row has only %.40q: check --colsep, or give --allow-empty", r.place(), name, r.cells)
		}
		return fmt.Errorf("%s: the command uses {%s}, which is empty: fill it in, or give --allow-empty", r.place(), name)
	}
	return nil
}

// rowAt returns the row that has the ith of all the cells, or else the nearest.
func rowAt(rows []row, i int) row {
	for _, r := range rows {
		i -= len(r.cells)
		if i < 0 {
			return r
		}
	}
	return rows[len(rows)-1]
}

// zip yields a row of each source side by side, in a slice that it reuses.
func (p *pass) zip(group []*source) iter.Seq2[[]row, error] {
	return func(yield func([]row, error) bool) {
		all := p.paired(group)
		others := make([]func() (row, error, bool), len(group)-1)
		for i, rows := range all[1:] {
			next, stop := iter.Pull2(rows)
			defer stop()
			others[i] = next
		}
		rows := make([]row, len(group))
		// step pairs first with the next row of the others, and reports whether to go on.
		step := func(first row, err error) bool {
			rows[0] = first
			for i := 0; i < len(others) && err == nil; i++ {
				rows[i+1], err, _ = others[i]()
			}
			if err == nil && !slices.ContainsFunc(rows, row.holdsInput) {
				return slices.ContainsFunc(rows, row.exists)
			}
			if err == nil {
				err = unpaired(group, rows)
			}
			return yield(rows, err) && err == nil
		}
		for first, err := range all[0] {
			if !step(first, err) {
				return
			}
		}
		for more := true; more; { // the others may have only blank lines left
			more = step(row{}, nil)
		}
	}
}

// unpaired returns an error unless each of rows holds an input, as one does.
func unpaired(group []*source, rows []row) error {
	full := rows[slices.IndexFunc(rows, row.holdsInput)]
	for i, r := range rows {
		switch {
		case !r.exists():
			return fmt.Errorf("linked sources differ in length: %s has ended, and has nothing to pair with %s", group[i].name, full.place())
		case !r.holdsInput():
			return fmt.Errorf("%s is blank, and has nothing to pair with %s", r.place(), full.place())
		}
	}
	return nil
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(c string) bool { return trim(c) != "" })
}

const whiteSpace = " \t\r\n\f\v"

func trim(s string) string { return strings.Trim(s, whiteSpace) }
