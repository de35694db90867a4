package sim_test

// shortfalls are the figures that the law misses, as docs/simulation.md reports.
// Each is held to about what it reaches today, so that it gets no worse.
var shortfalls = map[string]float64{
	"TestBatchingServer/latency_rises_before_it_is_full: score":            0.665,
	"TestChange/capacity_changes_100-fold: in flight over the knee":        1.62,
	"TestCores/1_cores,_0%_taken: in flight over the knee":                 1.67,
	"TestCores/256_cores,_0%_taken: in flight over the knee":               1.55,
	"TestCores/64_cores,_0%_taken: in flight over the knee":                1.56,
	"TestDurations/bimodal: score":                                         0.723,
	"TestDurations/heavy-tailed: score":                                    0.885,
	"TestIdleThenFlood/bursts: score in the flood":                         0.776,
	"TestLongTasks/10_s,_thrashing_past_8: score":                          0.761,
	"TestMemory/late_allocation,_limiters:_4: score":                       0.486,
	"TestQuota/bucket: share of the quota":                                 0.76,
	"TestQuota/bucket: share refused":                                      0.0361,
	"TestQuota/retry_after,_passed_by_one_worker: share of the quota":      0.86,
	"TestQuota/window,_passed_by_one_worker: share of the quota":           0.868,
	"TestQuota/window: share of the quota":                                 0.879,
	"TestSharedBottleneck/2_limiters: in flight over the knee":             16.7,
	"TestSharedBottleneck/2_limiters: least share":                         0.317,
	"TestSharedBottleneck/32_limiters: in flight over the knee":            419,
	"TestSharedBottleneck/32_limiters: least share":                        0.00392,
	"TestSharedBottleneck/8_limiters: in flight over the knee":             309,
	"TestSharedBottleneck/8_limiters: least share":                         0.00196,
	"TestUnrelatedFailures/30%_fail: change of limit":                      0.261,
	"TestUnrelatedRefusals/up_to_half_are_refused: rate over one worker's": 0.211,
}
