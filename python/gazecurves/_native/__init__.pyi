from . import distance as distance

__all__ = ["available_cores", "available_memory", "distance", "version"]

version: str

def available_cores() -> int: ...
def available_memory() -> int | None: ...
