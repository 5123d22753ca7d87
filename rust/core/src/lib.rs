//! The numerical kernels of gazecurves.
//!
//! Kernels are pure: the same input gives the same bits on any number of threads and with any
//! instruction set. They reject inconsistent input with an [`Error`] and never panic on it.

pub mod distance;
pub mod error;
pub mod job;
pub mod memory;
mod simd;

pub use error::{Error, Result};
pub use job::Job;
