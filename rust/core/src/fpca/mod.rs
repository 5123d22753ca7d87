//! Smoothing and scoring for sparse FPCA of planar curves.

mod conditional;
mod mean;
mod samples;
mod spectrum;
mod surface;
#[cfg(test)]
mod tests;

pub use conditional::Conditional;
pub use mean::LocalLines;
pub use samples::{Epanechnikov, PlanarCurves, Samples};
pub use surface::{PairMoments, SURFACES};
