//! Moves between slices and SIMD vectors.
//!
//! A kernel is written once, generic over [`pulp::Simd`], and runs as AVX2, NEON or scalar code.
//! Everything it calls must be `#[inline(always)]`, or it misses the wider instructions. No kernel
//! fuses a multiply and an add, so that all three give the same bits.

use pulp::{Arch, Simd};

/// Runs `work`, an `#[inline(always)]` closure, with the CPU's vector and bit instructions.
///
/// The bound makes it `FnOnce`. Any other closure is called through a shim that is not inlined.
#[inline(always)]
pub fn vectorised<T>(arch: Arch, work: impl FnOnce() -> T) -> T {
    arch.dispatch(work)
}

/// The first vector of `values`.
#[inline(always)]
pub fn load<S: Simd>(values: &[f64]) -> S::f64s {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[..S::F64_LANES]))
}

#[inline(always)]
pub fn lanes<S: Simd>(vector: &S::f64s) -> &[f64] {
    bytemuck::cast_slice(std::slice::from_ref(vector))
}

#[inline(always)]
pub fn lanes_mut<S: Simd>(vector: &mut S::f64s) -> &mut [f64] {
    bytemuck::cast_slice_mut(std::slice::from_mut(vector))
}
