# Train on the thesis' four fixed worlds alone, but with noise and from varied starts.
format: 1
task: phototaxis
worlds: [scenario-1, scenario-2, scenario-3, scenario-4]
noise: 0.3
start:
  at: [{uniform: [-1.35, 1]}, {uniform: [0.15, 4.85]}]
  yaw: {uniform: [-3.1415927, 3.1415927]}
generations: 360
