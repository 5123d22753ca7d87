//! Bindings of the sparse FPCA kernels. Arrays are C-contiguous, and results are flat.

use gazecurves_core::fpca::{PlanarCurves, Samples};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::runner::OrRaise;

type Vector<'py> = PyReadonlyArray1<'py, f64>;
type Matrix<'py> = PyReadonlyArray2<'py, f64>;
/// The stamps and points of all curves end to end, and where each curve starts.
type Packed<'py> = (Vector<'py>, Matrix<'py>, PyReadonlyArray1<'py, usize>);

fn samples<'a>(time: &'a Vector, points: &'a Matrix) -> PyResult<Samples<'a>> {
    Samples::new(time.as_slice()?, points.as_slice()?).or_raise()
}

fn curves<'a>((time, points, offsets): &'a Packed) -> PyResult<PlanarCurves<'a>> {
    PlanarCurves::new(samples(time, points)?, offsets.as_slice()?).or_raise()
}

#[pymodule(submodule)]
pub mod fpca {
    use gazecurves_core::fpca::{Conditional, Epanechnikov, LocalLines, PairMoments};
    use numpy::{IntoPyArray, PyArray1};

    use super::*;
    use crate::runner::Runner;

    type Flat<'py> = PyResult<Bound<'py, PyArray1<f64>>>;

    #[pyfunction]
    fn local_lines<'py>(
        time: Vector<'py>,
        points: Matrix,
        targets: Vector,
        bandwidth: f64,
        runner: Runner,
    ) -> Flat<'py> {
        let kernel = Epanechnikov::new(bandwidth).or_raise()?;
        let plan = LocalLines::new(samples(&time, &points)?, targets.as_slice()?, kernel);
        let plan = plan.or_raise()?;
        let fits = runner.run(plan.work(), |job| plan.run(job))?;
        Ok(fits.into_flattened().into_pyarray(time.py()))
    }

    #[pyfunction]
    fn pair_moments<'py>(
        residuals: Packed,
        grid: Vector<'py>,
        bandwidth: f64,
        runner: Runner,
    ) -> Flat<'py> {
        let kernel = Epanechnikov::new(bandwidth).or_raise()?;
        let plan = PairMoments::new(curves(&residuals)?, grid.as_slice()?, kernel).or_raise()?;
        let surfaces = runner.run(plan.work(), |job| plan.run(job))?;
        Ok(surfaces.into_pyarray(grid.py()))
    }

    #[pyfunction]
    fn conditional<'py>(
        residuals: Packed,
        grid: Vector<'py>,
        covariance: Matrix,
        noise: Matrix,
        targets: Matrix,
        audited: bool,
        runner: Runner,
    ) -> Flat<'py> {
        let plan = Conditional::new(
            curves(&residuals)?,
            grid.as_slice()?,
            covariance.as_slice()?,
            noise.as_slice()?,
            targets.as_slice()?,
        )
        .or_raise()?;
        let rows = runner.run(plan.work(), |job| plan.run(job, audited))?;
        Ok(rows.concat().into_pyarray(grid.py()))
    }
}
