//! Bindings of the transfer entropy kernel.

#[pyo3::pymodule(submodule)]
pub mod information {
    use std::collections::HashMap;

    use gazecurves_core::information::{Condition, Transfer};
    use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
    use pyo3::prelude::*;

    use crate::runner::Runner;

    type Codes<'py> = PyReadonlyArray1<'py, i64>;
    type Floats<'py> = Bound<'py, PyArray1<f64>>;
    /// The bits, those after each shift, the local values, and the counts of histories.
    type Estimate<'py> = (f64, Floats<'py>, Floats<'py>, HashMap<&'static str, usize>);

    /// `condition` has its codes, history and lag; `grid` the target histories, source histories
    /// and source lags.
    #[pyfunction]
    fn transfer_entropy<'py>(
        source: Codes<'py>,
        target: Codes<'py>,
        condition: Option<(Codes<'py>, usize, usize)>,
        grid: [Vec<usize>; 3],
        shifts: Vec<usize>,
        keep_local: bool,
        runner: Runner,
    ) -> PyResult<Vec<Estimate<'py>>> {
        let condition = match &condition {
            Some((codes, history, lag)) => Some(Condition {
                codes: codes.as_slice()?,
                history: *history,
                lag: *lag,
            }),
            None => None,
        };
        let plan = Transfer {
            source: source.as_slice()?,
            target: target.as_slice()?,
            condition,
            target_histories: &grid[0],
            source_histories: &grid[1],
            source_lags: &grid[2],
            shifts: &shifts,
            keep_local,
        };
        let py = source.py();
        let found = runner.run(plan.work(), |job| plan.run(job))?;
        let converted = found.into_iter().map(|estimate| {
            (
                estimate.bits,
                estimate.shifted_bits.into_pyarray(py),
                estimate.local.into_pyarray(py),
                estimate.support.into_iter().collect(),
            )
        });
        Ok(converted.collect())
    }
}
