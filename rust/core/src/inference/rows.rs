//! A borrowed matrix.

use crate::Result;
use crate::error::require;

/// Rows of one width, end to end.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    values: &'a [f64],
    pub(super) width: usize,
    pub(super) count: usize,
}

impl<'a> Rows<'a> {
    pub fn new(values: &'a [f64], width: usize) -> Result<Self> {
        require(
            width > 0 && values.len().is_multiple_of(width),
            "rows must have one width, and not be empty",
        )?;
        Ok(Self {
            values,
            width,
            count: values.len() / width,
        })
    }

    #[inline(always)]
    pub(super) fn row(&self, index: usize) -> &'a [f64] {
        &self.values[index * self.width..][..self.width]
    }

    pub(super) fn is(&self, count: usize, width: usize) -> bool {
        (self.count, self.width) == (count, width)
    }

    pub(super) fn len(&self) -> usize {
        self.values.len()
    }
}
