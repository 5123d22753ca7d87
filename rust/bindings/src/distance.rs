//! Bindings of the distance kernels. Arrays are C-contiguous; Python allocates the matrices.

use gazecurves_core::distance::{Curve, Metric, Pairs};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::runner::OrRaise;

type Points<'py> = PyReadonlyArray2<'py, f64>;
/// The points of all curves end to end, and where each curve starts.
type Packed<'py> = (Points<'py>, PyReadonlyArray1<'py, usize>);

fn curve<'a>(points: &'a Points) -> PyResult<Curve<'a>> {
    Curve::new(points.as_slice()?, points.shape()[1]).or_raise()
}

fn metric(name: &str) -> PyResult<Metric> {
    match name {
        "symmetric1" => Ok(Metric::Symmetric1),
        "symmetric2" => Ok(Metric::Symmetric2),
        "symmetric2_normalized" => Ok(Metric::Symmetric2Normalized),
        "frechet" => Ok(Metric::Frechet),
        _ => Err(PyValueError::new_err(format!("unknown rule {name:?}"))),
    }
}

fn pairs<T>(a: T, b: Option<T>, condensed: bool) -> Pairs<T> {
    match b {
        Some(b) => Pairs::Cross(a, b),
        None if condensed => Pairs::Condensed(a),
        None => Pairs::Square(a),
    }
}

#[pymodule(submodule)]
pub mod distance {
    use gazecurves_core::distance::{Curves, Elastic, ElasticMatrix, L2Matrix, PathSearch};
    use numpy::{IntoPyArray, PyArray1, PyReadwriteArrayDyn};

    use super::*;
    use crate::runner::Runner;

    /// Fills `out`; a flat one is the condensed matrix.
    #[pyfunction]
    fn elastic_matrix(
        a: Packed,
        b: Option<Packed>,
        rule: &str,
        weights: PyReadonlyArray1<f64>,
        radius: Option<usize>,
        mut out: PyReadwriteArrayDyn<f64>,
        runner: Runner,
    ) -> PyResult<()> {
        let elastic = Elastic::new(metric(rule)?, weights.as_slice()?, radius);
        let pairs = pairs(&a, b.as_ref(), out.ndim() == 1).try_map(|(points, offsets)| {
            Curves::new(curve(points)?, offsets.as_slice()?).or_raise()
        })?;
        let plan = ElasticMatrix::new(elastic, pairs).or_raise()?;
        let out = out.as_slice_mut()?;
        runner.run(plan.work(), |job| plan.fill(out, job))
    }

    /// The distance before any normalising, and the path as i, j, i, j...
    #[pyfunction]
    fn elastic_path<'py>(
        a: Points<'py>,
        b: Points<'py>,
        rule: &str,
        weights: PyReadonlyArray1<f64>,
        radius: Option<usize>,
        runner: Runner,
    ) -> PyResult<(f64, Bound<'py, PyArray1<usize>>)> {
        let elastic = Elastic::new(metric(rule)?, weights.as_slice()?, radius);
        let search = PathSearch::new(elastic, curve(&a)?, curve(&b)?).or_raise()?;
        let found = runner.run(search.work(), |job| search.run(job))?;
        Ok((
            found.total,
            found.path.into_flattened().into_pyarray(a.py()),
        ))
    }

    /// Fills `out`; a flat one is the condensed matrix.
    #[pyfunction]
    fn l2_matrix(
        a: Points,
        b: Option<Points>,
        weights: PyReadonlyArray1<f64>,
        mut out: PyReadwriteArrayDyn<f64>,
        runner: Runner,
    ) -> PyResult<()> {
        let pairs = pairs(&a, b.as_ref(), out.ndim() == 1).try_map(|rows| rows.as_slice())?;
        let plan = L2Matrix::new(weights.as_slice()?, pairs).or_raise()?;
        let out = out.as_slice_mut()?;
        runner.run(plan.work(), |job| plan.fill(out, job))
    }
}
