//! Smoothing and scoring for sparse FPCA.
