# The team of `grab-and-insert-team`, evolved by NSGA-II on the proposal's equations 5 and 6.
format: 1
task: grab-and-insert
robot: iiwa14
mode: ik-velocity
method: self-regulating
selection: nsga2
