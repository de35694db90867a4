package sim_test

// shortfalls are the figures that the law misses, as docs/simulation.md reports.
// Each is held to about what it reaches today, so that it gets no worse.
var shortfalls = map[string]float64{}
