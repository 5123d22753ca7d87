//! Counting for transfer entropy.

mod labels;
mod transfer;

pub use transfer::{Condition, Estimate, Transfer};
