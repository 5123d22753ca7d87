//! The mixed-model likelihood, its optimiser, and GEE.
