"""Distances between curves: DTW, discrete Fréchet and L2."""
