# Touch the light in its alcove, then run to the far end of the hall.
format: 1
task: come-and-go
worlds: [come-and-go]
generations: 900
