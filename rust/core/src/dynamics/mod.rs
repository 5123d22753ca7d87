//! Neighbour searches, divergence and surrogates.

mod divergence;
mod iaaft;
mod kantz;
mod nearest;
mod ranking;
mod states;
#[cfg(test)]
mod tests;
mod tree;

pub use divergence::{Divergence, Rosenstein};
pub use iaaft::{Iaaft, Surrogate};
pub use kantz::{Kantz, KantzCurves};
pub use nearest::{NO_NEIGHBOUR, nearest_neighbours, search_work};
pub use states::States;

/// Squared distances this close, relative to their size, are equal. Quantised gaze is full of
/// ties, and rounding would break them differently in pixels and in degrees.
const TIE: f64 = 1.0 + 1e-9;

/// Kernels work on this many values at once, in loops that the compiler turns into SIMD.
const LANES: usize = 8;
type Lanes = [f64; LANES];

/// Splits `count` states into tasks, by their number alone, so that sums keep one order.
fn tasks(count: usize) -> Vec<std::ops::Range<usize>> {
    let size = count.div_ceil(256).max(256);
    let starts = (0..count).step_by(size);
    starts.map(|start| start..count.min(start + size)).collect()
}

/// `f64::max` without its care for NaN, which triples the instructions.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}
