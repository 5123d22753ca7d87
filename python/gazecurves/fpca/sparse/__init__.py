"""Principal components of planar curves that are sparse, irregular or gappy."""
