# Closer to float32, and slower: the quarter of the products with the peakiest inputs stays float16.
version: 1
samples: 80
smoothing: 0.5
headroom: 1.25
keep_float: 0.25
