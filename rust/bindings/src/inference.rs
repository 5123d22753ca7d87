//! Bindings of `gazecurves_core::inference`.

#[pyo3::pymodule(submodule)]
pub mod inference {}
