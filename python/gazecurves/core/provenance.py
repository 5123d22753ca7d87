"""The record of what was done to the data."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _native

PLAIN = frozenset({str, int, bool, type(None)})


class Provenance(dict[str, Any]):
    """A JSON-ready mapping. ``"steps"`` is the chain of operations; other keys are the user's.

    A step holds its ``operation``, ``parameters``, ``seed`` and the library's ``version``, and
    whatever it has to report, such as the curves that it dropped.
    """

    @classmethod
    def of(cls, mapping: Mapping[str, Any] | None = None) -> "Provenance":
        if isinstance(mapping, cls):
            return cls(mapping)
        if not isinstance(mapping, Mapping | None):
            raise TypeError(f"provenance must be a mapping; got {type(mapping).__name__}")
        found = cls({"steps": [], **json_ready(mapping or {})})
        if not isinstance(found["steps"], list):
            raise ValueError("provenance['steps'] is the list of operations; use another key")
        return found

    def then(
        self, operation: str, parameters: Mapping[str, Any], *, seed: object = None, **outcome: Any
    ) -> "Provenance":
        """This record with one more step."""
        step = {
            "operation": operation,
            "parameters": parameters,
            "seed": "Generator" if isinstance(seed, np.random.Generator) else seed,
            "version": _native.version,
            **outcome,
        }
        return Provenance(self, steps=[*self.get("steps", ()), json_ready(step)])

    @property
    def last_step(self) -> dict[str, Any]:
        step: dict[str, Any] = self["steps"][-1]
        return step


def json_ready(value: Any) -> Any:
    """A copy of `value` in JSON's types. NaN becomes None, and an unknown object its text."""
    if type(value) in PLAIN:
        return value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): json_ready(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [json_ready(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if isinstance(value, str | int | float | None) else str(value)
