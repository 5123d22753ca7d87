//! Bindings of the distance kernels. Arrays are C-contiguous; Python allocates the matrices.

use gazecurves_core::distance::{Curve, Curves, Metric, Neighbor, Pairs};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::runner::OrRaise;

type Points<'py> = PyReadonlyArray2<'py, f64>;
/// The points of all curves end to end, and where each curve starts.
type Packed<'py> = (Points<'py>, PyReadonlyArray1<'py, usize>);

fn curve<'a>(points: &'a Points) -> PyResult<Curve<'a>> {
    Curve::new(points.as_slice()?, points.shape()[1]).or_raise()
}

fn curves<'a>((points, offsets): &'a Packed) -> PyResult<Curves<'a>> {
    Curves::new(curve(points)?, offsets.as_slice()?).or_raise()
}

/// Distances and positions, query after query.
type Neighbors<'py> = (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<i64>>);

fn neighbors(py: Python, found: Vec<Neighbor>) -> Neighbors {
    let (distances, positions): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    (distances.into_pyarray(py), positions.into_pyarray(py))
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
    use gazecurves_core::distance::{
        Alignment, Elastic, ElasticMatrix, L2Matrix, NeighborSearch, PathSearch,
    };
    use numpy::PyReadwriteArrayDyn;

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
        let pairs = pairs(&a, b.as_ref(), out.ndim() == 1).try_map(curves)?;
        let plan = ElasticMatrix::new(elastic, pairs).or_raise()?;
        let out = out.as_slice_mut()?;
        runner.run(plan.work(), |job| plan.fill(out, job))
    }

    /// The nearest curves of `b` to each of `a`, or without `b` the nearest others of `a`.
    #[pyfunction]
    fn elastic_neighbors<'py>(
        a: Packed<'py>,
        b: Option<Packed>,
        rule: &str,
        weights: PyReadonlyArray1<f64>,
        radius: Option<usize>,
        k: usize,
        runner: Runner,
    ) -> PyResult<Neighbors<'py>> {
        let elastic = Elastic::new(metric(rule)?, weights.as_slice()?, radius);
        let pairs = pairs(&a, b.as_ref(), false).try_map(curves)?;
        let search = NeighborSearch::new(elastic, pairs, k).or_raise()?;
        let found = runner.run(search.work(), |job| search.run(job))?;
        Ok(neighbors(a.0.py(), found))
    }

    /// From `a` to each of `b`: the distance before any normalising, and the path as i, j, i, j...
    #[pyfunction]
    fn elastic_paths<'py>(
        a: Points<'py>,
        b: Packed,
        rule: &str,
        weights: PyReadonlyArray1<f64>,
        radius: Option<usize>,
        runner: Runner,
    ) -> PyResult<Vec<(f64, Bound<'py, PyArray1<usize>>)>> {
        let elastic = Elastic::new(metric(rule)?, weights.as_slice()?, radius);
        let (py, a, b) = (a.py(), curve(&a)?, curves(&b)?);
        let searches = (0..b.count()).map(|at| PathSearch::new(elastic, a, b.get(at)).or_raise());
        let searches = searches.collect::<PyResult<Vec<_>>>()?;
        let work = searches
            .iter()
            .map(PathSearch::work)
            .fold(0, u64::saturating_add);
        let found = runner.run(work, |job| job.map(b.count(), |at| searches[at].run(job)))?;
        let convert = |one: Alignment| (one.total, one.path.into_flattened().into_pyarray(py));
        Ok(found.into_iter().map(convert).collect())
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

    /// As `elastic_neighbors`.
    #[pyfunction]
    fn l2_neighbors<'py>(
        a: Points<'py>,
        b: Option<Points>,
        weights: PyReadonlyArray1<f64>,
        k: usize,
        runner: Runner,
    ) -> PyResult<Neighbors<'py>> {
        let pairs = pairs(&a, b.as_ref(), false).try_map(|rows| rows.as_slice())?;
        let plan = L2Matrix::new(weights.as_slice()?, pairs).or_raise()?;
        // Within one set, the search visits both triangles.
        let work = plan.work() * if b.is_some() { 1 } else { 2 };
        let found = runner.run(work, |job| plan.neighbors(k, job))?;
        Ok(neighbors(a.py(), found))
    }
}
