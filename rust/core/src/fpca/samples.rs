//! Borrowed planar samples, and the kernel that weighs them.

use std::ops::Range;

use crate::Result;
use crate::error::require;

/// A sample this near the window's edge is outside it, so that rounding decides no count.
const EDGE: f64 = 1e-9;

/// Stamps, each with its x and y.
#[derive(Clone, Copy)]
pub struct Samples<'a> {
    pub(super) time: &'a [f64],
    pub(super) points: &'a [[f64; 2]],
}

impl<'a> Samples<'a> {
    pub fn new(time: &'a [f64], values: &'a [f64]) -> Result<Self> {
        require(values.len() == 2 * time.len(), "a stamp needs x and y")?;
        require(finite(time) && finite(values), "samples must be finite")?;
        let points = values.as_chunks().0;
        Ok(Self { time, points })
    }

    pub(super) fn slice(&self, range: Range<usize>) -> Self {
        Self {
            time: &self.time[range.clone()],
            points: &self.points[range],
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (f64, [f64; 2])> + use<'a> {
        self.time.iter().copied().zip(self.points.iter().copied())
    }
}

/// Curve `i` is the samples `offsets[i]..offsets[i + 1]`, in time order. It may be empty.
#[derive(Clone, Copy)]
pub struct PlanarCurves<'a> {
    pub(super) samples: Samples<'a>,
    offsets: &'a [usize],
}

impl<'a> PlanarCurves<'a> {
    pub fn new(samples: Samples<'a>, offsets: &'a [usize]) -> Result<Self> {
        require(
            offsets.is_sorted() && offsets.last() == Some(&samples.time.len()),
            "offsets must rise to the number of samples",
        )?;
        let curves = Self { samples, offsets };
        require(
            (0..curves.count()).all(|index| curves.get(index).time.is_sorted()),
            "each curve's stamps must rise",
        )?;
        Ok(curves)
    }

    pub(super) fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(super) fn get(&self, index: usize) -> Samples<'a> {
        self.samples
            .slice(self.offsets[index]..self.offsets[index + 1])
    }
}

/// The weight 1 - u², where u is a lag in bandwidths.
#[derive(Clone, Copy)]
pub struct Epanechnikov {
    pub(super) bandwidth: f64,
}

impl Epanechnikov {
    pub fn new(bandwidth: f64) -> Result<Self> {
        require(
            bandwidth > 0.0 && bandwidth.is_finite(),
            "the bandwidth must be positive",
        )?;
        Ok(Self { bandwidth })
    }

    /// The positions in sorted `stamps` that have weight around `centre`.
    #[inline(always)]
    pub(super) fn window(&self, stamps: &[f64], centre: f64) -> Range<usize> {
        let reach = self.bandwidth * (1.0 - EDGE);
        stamps.partition_point(|stamp| centre - stamp >= reach)
            ..stamps.partition_point(|stamp| stamp - centre < reach)
    }

    #[inline(always)]
    pub(super) fn weight(&self, lag: f64) -> f64 {
        let u = lag / self.bandwidth;
        1.0 - u * u
    }
}

pub(super) fn finite(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_finite())
}

pub(super) fn require_grid(grid: &[f64]) -> Result<()> {
    require(
        grid.len() >= 2 && finite(grid) && grid.is_sorted_by(|a, b| a < b),
        "the grid must rise strictly",
    )
}
