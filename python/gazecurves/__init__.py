"""Gaze as curves over time.

Every public name is importable from here. ``__init__.pyi`` lists them, and each module loads on
first use.
"""

import lazy_loader

from ._native import version as __version__  # noqa: F401

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
