package sim_test

// shortfalls are the figures that the law misses, as docs/simulation.md reports.
// Each is held to about what it reaches today, so that it gets no worse.
var shortfalls = map[string]float64{
	"TestChange/capacity_changes_100-fold: up":                                0.872,
	"TestDriftingLatency/service: score":                                      0.749,
	"TestDurations/bimodal: score":                                            0.885,
	"TestDurations/heavy-tailed: score":                                       0.893,
	"TestFalsePlateau/twice_the_rate_at_8_times_the_limit: share of the best": 0.709,
	"TestFamilies/tail: in flight over the knee":                              1.68,
	"TestIdleThenFlood/bursts: score in the flood":                            0.791,
	"TestMemory/late_allocation,_limiters:_4: score":                          0.485,
	"TestQuota/retry_after,_passed_by_one_worker: share of the quota":         0.859,
	"TestQuota/window,_passed_by_one_worker: share of the quota":              0.875,
	"TestQuota/window: share of the quota":                                    0.878,
	"TestSharedBottleneck/2_limiters: in flight over the knee":                4.1,
	"TestSharedBottleneck/2_limiters: least share":                            0.272,
	"TestSharedBottleneck/32_limiters: in flight over the knee":               393,
	"TestSharedBottleneck/32_limiters: least share":                           0.00096,
	"TestSharedBottleneck/4_limiters,_much_later: in flight over the knee":    12.6,
	"TestSharedBottleneck/4_limiters,_much_later: least share":                0.0656,
	"TestSharedBottleneck/8_limiters: in flight over the knee":                236,
	"TestSharedBottleneck/8_limiters: least share":                            0.00096,
	"TestUnrelatedFailures/30%_fail: change of limit":                         0.29,
}
