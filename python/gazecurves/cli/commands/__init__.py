"""A module for each command, holding a click command of its own name."""
