"""FDApy's multivariate FPCA of the curves in an .npz file, for sparse_fpca.py.

FDApy needs NumPy 1, so this runs in an environment of its own, without gazecurves.
"""

import sys

import numpy as np
from FDApy import representation as fd
from FDApy.preprocessing import MFPCA


def channel(time: np.ndarray, values: np.ndarray) -> fd.IrregularFunctionalData:
    seen = dict(enumerate(~np.isnan(values)))
    stamps = {i: fd.DenseArgvals({"input_dim_0": time[kept]}) for i, kept in seen.items()}
    samples = {i: values[i, kept] for i, kept in seen.items()}
    return fd.IrregularFunctionalData(fd.IrregularArgvals(stamps), fd.IrregularValues(samples))


def main(source: str, target: str) -> None:
    study = np.load(source)
    channels = [channel(study["time"], study["values"][:, :, axis]) for axis in (0, 1)]
    marginal = {"method": "UFPCA", "n_components": 2, "method_smoothing": "PS"}
    fit = MFPCA(n_components=2, univariate_expansions=[marginal.copy() for _ in channels])
    fit.fit(fd.MultivariateFunctionalData(channels), method_smoothing="PS")
    functions = np.stack([part.values for part in fit.eigenfunctions.to_grid().data], axis=2)
    np.savez(target, eigenfunctions=functions, scores=fit.transform(method="PACE"))


if __name__ == "__main__":
    main(*sys.argv[1:])
