"""Matrices computed tile by tile: on disk, resumable, and on other machines."""
