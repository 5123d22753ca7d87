"""The ``gazecurves`` command."""
