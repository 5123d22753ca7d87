"""Distances between curves (DTW, discrete Fréchet and L2), and analyses of them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
