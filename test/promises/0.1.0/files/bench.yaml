extends: hd1910
limits: {bench_supply_below_v: 5.5, lost_reads: 250, sample_silence_s: 5, command_silence_s: 5}
bus: {read_timeout_s: 0.018}
