package inputs

// Single reports whether each of l's inputs is one value, rather than a row or a combination.
func (l *List) Single() bool { return len(l.sources) == 1 && !l.flags.isTable(l.sources[0]) }
