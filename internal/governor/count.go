package governor

// CountRefusal adds to Counts a refusal that says nothing about the load.
func (g *Governor) CountRefusal() { g.refused++ }
