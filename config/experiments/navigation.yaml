# Reach the light from anywhere, through clutter, gaps and traps.
format: 1
task: phototaxis
worlds: [clutter, gaps, trap-wide, trap-deep, pocket]
generations: 720
