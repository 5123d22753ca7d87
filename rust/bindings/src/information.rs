//! Bindings of `gazecurves_core::information`.

#[pyo3::pymodule(submodule)]
pub mod information {}
