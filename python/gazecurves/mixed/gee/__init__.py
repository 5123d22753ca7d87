"""Marginal models of looks and counts, by generalised estimating equations."""
