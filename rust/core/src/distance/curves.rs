//! Borrowed curves of any lengths, stored end to end.

use crate::Result;
use crate::error::require;

/// One curve: `len` points, each a run of `dims` coordinates.
#[derive(Clone, Copy)]
pub struct Curve<'a> {
    pub(super) values: &'a [f64],
    pub(super) dims: usize,
    pub(super) len: usize,
}

impl<'a> Curve<'a> {
    pub fn new(values: &'a [f64], dims: usize) -> Result<Self> {
        require(
            dims > 0 && values.len().is_multiple_of(dims),
            "values must be whole points",
        )?;
        // The minimum of x86 drops NaN, which would give a plausible, wrong distance.
        require(
            values.iter().all(|value| value.is_finite()),
            "points must be finite",
        )?;
        let len = values.len() / dims;
        Ok(Self { values, dims, len })
    }

    #[inline(always)]
    pub(super) fn point(&self, index: usize) -> &'a [f64] {
        &self.values[index * self.dims..][..self.dims]
    }
}

/// Several curves. Curve `i` is the points `offsets[i]..offsets[i + 1]`, and may be empty.
#[derive(Clone, Copy)]
pub struct Curves<'a> {
    points: Curve<'a>,
    offsets: &'a [usize],
}

impl<'a> Curves<'a> {
    pub fn new(points: Curve<'a>, offsets: &'a [usize]) -> Result<Self> {
        require(
            offsets.is_sorted() && offsets.last() == Some(&points.len),
            "offsets must rise to the number of points",
        )?;
        Ok(Self { points, offsets })
    }

    pub fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(super) fn dims(&self) -> usize {
        self.points.dims
    }

    pub fn get(&self, index: usize) -> Curve<'a> {
        let (start, stop, dims) = (self.offsets[index], self.offsets[index + 1], self.dims());
        Curve {
            values: &self.points.values[start * dims..stop * dims],
            dims,
            len: stop - start,
        }
    }
}
