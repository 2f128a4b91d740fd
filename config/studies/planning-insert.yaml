# The proposal's section 4.3.1: the three teams on `insert`, beside NEAT and `esmac`.
format: 1
experiment: grab-and-insert
set: {task: insert, generations: 48, finals.builtin_episodes: 256}
methods: [esmac, self-regulating, input-grounded, asn-assisted]
variants:
  neat: {method: neat, neat: {connectivity: partial, initial_bias: false, add_bias: 0.01}}
