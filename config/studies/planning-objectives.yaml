# The proposal's section 4.3.3: NSGA-II on equations 5 and 6. `planning-grab` has the same runs with one objective.
format: 1
experiment: grab-and-insert
set: {generations: 432, selection: nsga2}
seeds: 5
methods: [esmac, self-regulating, input-grounded, asn-assisted]
