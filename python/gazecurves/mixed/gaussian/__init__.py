"""Functional mixed models of a Gaussian response."""
