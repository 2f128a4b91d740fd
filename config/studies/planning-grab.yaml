# The proposal's section 4.3.2: the three teams on `grab-and-insert`, beside NEAT and `esmac`.
format: 1
experiment: grab-and-insert
set: {generations: 432}
seeds: 5
methods: [esmac, self-regulating, input-grounded, asn-assisted]
variants:
  neat: {method: neat, neat: {connectivity: partial, initial_bias: false, add_bias: 0.01}}
