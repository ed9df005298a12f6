# What `edge-agent calibrate` does without --recipe.
version: 1
samples: 40
smoothing: 0.5
headroom: 1.25
keep_float: 0
