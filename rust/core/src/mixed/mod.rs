//! Functional mixed models and estimating equations.
//!
//! Matrix products use the CPU's fused multiply-add where it has one. So results are the same bits
//! on any number of threads, but agree between CPUs only to rounding.

mod blocks;
mod fit;
mod gee;
mod gradient;
mod likelihood;
mod optimiser;
mod serial;
mod study;
#[cfg(test)]
mod tests;

pub use blocks::Matrix;
pub use fit::{Estimate, resampled_shifts};
pub use gee::{Counts, Family, Stopping};
pub use likelihood::Parameters;
pub use serial::Serial;
pub use study::{Model, Sizes};

use crate::Result;
use crate::error::require;

/// An estimate, or why the data give none. Python words the reasons.
pub enum Outcome<T> {
    Found(T),
    /// The data do not determine the coefficients.
    Singular,
    /// The fixed effects leave no residual.
    Exact,
    /// The linear predictor runs to infinity at the marked times.
    Separated(Vec<bool>),
    /// No step improves the fit, though the gradient is not zero.
    Stalled,
    OutOfIterations,
}

impl<T> Outcome<T> {
    fn unless_singular(found: Option<T>) -> Self {
        found.map_or(Self::Singular, Self::Found)
    }

    pub fn and_then<U>(self, next: impl FnOnce(T) -> Result<Outcome<U>>) -> Result<Outcome<U>> {
        Ok(match self {
            Self::Found(found) => return next(found),
            Self::Singular => Outcome::Singular,
            Self::Exact => Outcome::Exact,
            Self::Separated(times) => Outcome::Separated(times),
            Self::Stalled => Outcome::Stalled,
            Self::OutOfIterations => Outcome::OutOfIterations,
        })
    }
}

/// Resamples of participants: a row of `units` indices for each replicate.
#[derive(Clone, Copy)]
pub struct Draws<'a> {
    pub indices: &'a [usize],
    pub units: usize,
}

impl Draws<'_> {
    fn check(&self, units: usize) -> Result<()> {
        require(
            self.units == units && units > 0 && self.indices.iter().all(|&at| at < units),
            "the draws do not fit the participants",
        )
    }

    pub fn count(&self) -> usize {
        self.indices.len().checked_div(self.units).unwrap_or(0)
    }

    fn row(&self, replicate: usize) -> &[usize] {
        &self.indices[replicate * self.units..][..self.units]
    }
}
