//! Bindings of `gazecurves_core::dynamics`.

#[pyo3::pymodule(submodule)]
pub mod dynamics {}
