//! Bindings of `gazecurves_core::fpca`.

#[pyo3::pymodule(submodule)]
pub mod fpca {}
