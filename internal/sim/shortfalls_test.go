package sim_test

// shortfalls are the figures that the law misses, as docs/simulation.md reports.
// Each is held to about what it reaches today, so that it gets no worse.
var shortfalls = map[string]float64{
	"TestCores/1_cores,_0%_taken: in flight over the knee":                 1.62,
	"TestDriftingLatency/network: score":                                   0.815,
	"TestDriftingLatency/service: score":                                   0.694,
	"TestDurations/bimodal: score":                                         0.705,
	"TestIdleThenFlood/bursts: score in the flood":                         0.824,
	"TestMemory/late_allocation,_limiters:_4: score":                       0.486,
	"TestPlateau/started_overloaded: last hour's limit over the knee":      1.34,
	"TestQuota/bucket: share refused":                                      0.0361,
	"TestQuota/retry_after,_passed_by_one_worker: share of the quota":      0.86,
	"TestQuota/window,_passed_by_one_worker: share of the quota":           0.873,
	"TestQuota/window: share of the quota":                                 0.879,
	"TestSharedBottleneck/2_limiters: in flight over the knee":             3.68,
	"TestSharedBottleneck/2_limiters: least share":                         0.259,
	"TestSharedBottleneck/32_limiters: in flight over the knee":            393,
	"TestSharedBottleneck/32_limiters: least share":                        0.00146,
	"TestSharedBottleneck/4_limiters,_much_later: in flight over the knee": 12.3,
	"TestSharedBottleneck/4_limiters,_much_later: least share":             0.16,
	"TestSharedBottleneck/8_limiters: in flight over the knee":             303,
	"TestSharedBottleneck/8_limiters: least share":                         0.00048,
	"TestUnrelatedFailures/30%_fail: change of limit":                      0.261,
}
