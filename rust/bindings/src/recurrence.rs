//! Bindings of `gazecurves_core::recurrence`.

#[pyo3::pymodule(submodule)]
pub mod recurrence {}
