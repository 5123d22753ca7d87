//! Bindings of `gazecurves_core::eyelink`.

#[pyo3::pymodule(submodule)]
pub mod eyelink {}
