"""Dataclasses whose arrays cannot be changed."""

from typing import Any

import numpy as np

from .arrays import read_only


class Frozen:
    """Keeps the arrays of a frozen dataclass read-only, also after pickling or copying."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._store(**state)

    def _store(self, **fields: Any) -> None:
        vars(self).update({name: _locked(value) for name, value in fields.items()})


def _locked(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return read_only(value)
    if type(value) is tuple and value and isinstance(value[0], np.ndarray):
        return tuple(map(_locked, value))
    return value
