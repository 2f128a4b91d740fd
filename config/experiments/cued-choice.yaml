# Remember a short cue, and go to the light that the cue indicated.
format: 1
task: cued-choice
worlds: [two-lights]
generations: 1080
