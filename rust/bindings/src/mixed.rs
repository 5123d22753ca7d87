//! Bindings of `gazecurves_core::mixed`.

#[pyo3::pymodule(submodule)]
pub mod mixed {}
