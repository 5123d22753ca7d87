//! A sequence of state vectors, and how two of them move apart.

use super::{LANES, Lanes};
use crate::Result;
use crate::error::require;
use crate::memory::filled;

/// One state a row, in time order. A state with a NaN is missing, and keeps its place.
#[derive(Clone, Copy)]
pub struct States<'a> {
    rows: &'a [f64],
    pub(super) width: usize,
    pub(super) len: usize,
}

impl<'a> States<'a> {
    pub fn new(rows: &'a [f64], width: usize) -> Result<Self> {
        let whole_rows = width > 0 && rows.len().is_multiple_of(width);
        require(whole_rows, "states need equally many coordinates")?;
        let len = rows.len() / width;
        require(len < i32::MAX as usize, "at most 2^31 states are supported")?;
        Ok(Self { rows, width, len })
    }

    #[inline(always)]
    pub(super) fn row(&self, state: usize) -> &'a [f64] {
        &self.rows[state * self.width..][..self.width]
    }

    /// A state and the `horizon` that follow it, as far as they exist.
    pub(super) fn stretch(&self, state: usize, horizon: usize) -> &'a [f64] {
        &self.rows[state * self.width..self.len.min(state + horizon + 1) * self.width]
    }

    pub(super) fn require_horizon(&self, horizon: usize) -> Result<()> {
        require(horizon < self.len, "the horizon is past the last state")
    }
}

/// The states coordinate by coordinate, so that successive horizons fill a SIMD vector.
///
/// NaN follows the last state, which makes the end of the series one more gap.
pub(super) struct Futures {
    columns: Vec<f64>,
    stride: usize,
    /// How many vectors hold the horizons.
    pub blocks: usize,
}

impl Futures {
    pub fn new(states: States, horizon: usize) -> Result<Self> {
        let blocks = (horizon + 1).div_ceil(LANES);
        let stride = states.len + blocks * LANES;
        let mut columns = filled(f64::NAN, stride * states.width)?;
        for state in 0..states.len {
            for (column, &value) in states.row(state).iter().enumerate() {
                columns[column * stride + state] = value;
            }
        }
        Ok(Self {
            columns,
            stride,
            blocks,
        })
    }

    /// The squared distances from state `i + k` to state `j + k`, at each horizon k.
    #[inline(always)]
    pub fn separate(&self, i: usize, j: usize, squared: &mut [Lanes]) {
        for (block, out) in squared.iter_mut().enumerate() {
            let mut sums = [0.0; LANES];
            let mut at = block * LANES;
            while at < self.columns.len() {
                let a = &self.columns[at + i..][..LANES];
                let b = &self.columns[at + j..][..LANES];
                for lane in 0..LANES {
                    sums[lane] += (a[lane] - b[lane]) * (a[lane] - b[lane]);
                }
                at += self.stride;
            }
            *out = sums;
        }
    }
}
