# A task that esmac knows only by its names. examples/thermostat.py plays it.
format: 1
task:
  external:
    name: thermostat
    inputs: {too_cold: [-1, 1]}
    outputs: [heater]
    measures: [final_error]
generations: 45
population: 24
episodes: 2
finals: {builtin_episodes: 16}
report: {builtin_episodes: 100}
