//! Distances between curves: DTW and discrete Fréchet (the elastic ones), and weighted L2.

mod curves;
mod diagonals;
mod elastic;
mod l2;
mod lanes;
mod matrix;
mod path;
mod rule;
#[cfg(test)]
mod tests;

pub use curves::{Curve, Curves};
pub use elastic::{Elastic, ElasticMatrix, Metric};
pub use l2::L2Matrix;
pub use matrix::Pairs;
pub use path::{Alignment, PathSearch};
