package sim_test

// shortfalls are the figures that the law misses, as docs/simulation.md reports.
// Each is held to about what it reaches today, so that it gets no worse.
var shortfalls = map[string]float64{
	"TestChange/capacity_changes_100-fold: in flight over the knee":        56.6,
	"TestChange/latency_triples: share of the new best":                    0.871,
	"TestCores/1_cores,_0%_taken: in flight over the knee":                 1.65,
	"TestDriftingLatency/network: score":                                   0.758,
	"TestDriftingLatency/service: score":                                   0.728,
	"TestDurations/bimodal: score":                                         0.883,
	"TestDurations/heavy-tailed: score":                                    0.903,
	"TestFamilies/tail: in flight over the knee":                           1.64,
	"TestIdleThenFlood/bursts: score in the flood":                         0.774,
	"TestLongTasks/10_s,_thrashing_past_8: score":                          0.807,
	"TestMemory/late_allocation,_limiters:_4: score":                       0.485,
	"TestQuota/bucket: share of the quota":                                 0.759,
	"TestQuota/bucket: share refused":                                      0.0357,
	"TestQuota/retry_after,_passed_by_one_worker: share of the quota":      0.859,
	"TestQuota/window,_passed_by_one_worker: share of the quota":           0.872,
	"TestQuota/window: share of the quota":                                 0.878,
	"TestSharedBottleneck/2_limiters: in flight over the knee":             5.73,
	"TestSharedBottleneck/2_limiters: least share":                         0.208,
	"TestSharedBottleneck/32_limiters: in flight over the knee":            376,
	"TestSharedBottleneck/32_limiters: least share":                        0.00096,
	"TestSharedBottleneck/4_limiters,_much_later: in flight over the knee": 31.5,
	"TestSharedBottleneck/4_limiters,_much_later: least share":             0.0402,
	"TestSharedBottleneck/8_limiters: in flight over the knee":             119,
	"TestSharedBottleneck/8_limiters: least share":                         0.00096,
	"TestUnrelatedFailures/30%_fail: change of limit":                      0.334,
	"TestUnrelatedRefusals/up_to_half_are_refused: rate over one worker's": 0.171,
}
