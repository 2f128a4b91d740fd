# Carry as much as possible from one light to the other, round three boxes.
format: 1
task: foraging
worlds: [two-lights-and-boxes]
generations: 765
esmac: {weight_cost: 0.00015} # three sensor rings need more weights than two
