"""Refusing a job that cannot fit, before it starts."""

from .. import _native

# Asking the system costs more than a small job does.
ALWAYS_FITS = 32_000_000


def require_memory(n_bytes: float, what: str, way_out: str) -> None:
    """Raise ``MemoryError`` unless `n_bytes` are free."""
    available = _native.available_memory() if n_bytes > ALWAYS_FITS else None
    if available is not None and n_bytes > available:
        raise MemoryError(
            f"{what} needs {byte_size(n_bytes)} of memory, and {byte_size(available)} is free. "
            f"{way_out}"
        )


def byte_size(n_bytes: float) -> str:
    """``8 TB``, in powers of 1,000."""
    for unit in ("bytes", "kB", "MB", "GB", "TB"):
        if n_bytes < 999.5:
            return f"{n_bytes:.3g} {unit}"
        n_bytes /= 1000
    return f"{n_bytes:.3g} PB"
