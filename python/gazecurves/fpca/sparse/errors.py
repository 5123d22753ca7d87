"""The failures of a sparse fit, which carry a code that a program can test."""

from typing import Any

from ...core.provenance import json_ready


class SparseNativeError(ValueError):
    """Sparse FPCA cannot go on.

    Attributes
    ----------
    code
        The kind of failure, such as ``"joint_covariance_psd_failure"``. It starts the message.
    details
        The numbers and curve ids behind it.
    """

    def __init__(self, code: str, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(code, message)
        self.code = code
        self.details: dict[str, Any] = json_ready(details or {})

    def __str__(self) -> str:
        return ": ".join(self.args)
