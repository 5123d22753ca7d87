//! One pair of curves, swept along anti-diagonals, whose cells do not depend on each other.

use pulp::Simd;

use super::Curve;
use super::rule::{Rule, Space};
use crate::Result;
use crate::job::Meter;
use crate::memory::filled;
use crate::simd::load;

/// The last cell of the table of `a` and `b`. Neither is empty, and `radius` connects their ends.
#[inline(always)]
pub fn sweep<S: Simd, R: Rule, const PLAIN: usize>(
    simd: S,
    space: Space<PLAIN>,
    a: Curve,
    b: Curve,
    radius: usize,
    meter: &mut Meter,
) -> Result<f64> {
    // A diagonal's last vector may run past its end, into this padding.
    let stride = a.len.max(b.len) + S::F64_LANES + 1;
    let forwards = by_dimension(a, stride, |i| i)?;
    let backwards = by_dimension(b, stride, |i| b.len - 1 - i)?;

    // Row i of a diagonal is at index i + 1, which leaves room for the border.
    let mut older = filled(f64::INFINITY, stride)?;
    let mut previous = filled(f64::INFINITY, stride)?;
    let mut current = filled(f64::INFINITY, stride)?;
    older[0] = 0.0;

    for sum in 0..a.len + b.len - 1 {
        let start = sum
            .saturating_sub(b.len - 1)
            .max(sum.saturating_sub(radius).div_ceil(2));
        let stop = (a.len - 1).min(sum).min((sum + radius) / 2) + 1;
        let padded = (stop - start).next_multiple_of(S::F64_LANES);
        let from_a = &forwards[start..];
        let from_b = &backwards[b.len - 1 + start - sum..];

        let cells = S::as_mut_simd_f64s(&mut current[start + 1..][..padded]).0;
        let diagonals = S::as_simd_f64s(&older[start..][..padded]).0;
        let ups = S::as_simd_f64s(&previous[start..][..padded]).0;
        let lefts = S::as_simd_f64s(&previous[start + 1..][..padded]).0;
        for (v, cell) in cells.iter_mut().enumerate() {
            let cost = space.cost::<S, R>(
                simd,
                #[inline(always)]
                |d| {
                    let at = d * stride + v * S::F64_LANES;
                    simd.sub_f64s(load::<S>(&from_a[at..]), load::<S>(&from_b[at..]))
                },
            );
            *cell = R::cell(simd, cost, diagonals[v], simd.min_f64s(ups[v], lefts[v]));
        }
        current[start] = f64::INFINITY;
        current[stop + 1] = f64::INFINITY;

        (older, previous, current) = (previous, current, older);
        meter.tick(stop - start)?;
    }
    Ok(previous[a.len])
}

/// The curve with each dimension in a run of `stride`, and point `order(i)` at place `i`.
fn by_dimension(curve: Curve, stride: usize, order: impl Fn(usize) -> usize) -> Result<Vec<f64>> {
    let mut runs = filled(0.0, curve.dims * stride)?;
    for i in 0..curve.len {
        for (d, &value) in curve.point(order(i)).iter().enumerate() {
            runs[d * stride + i] = value;
        }
    }
    Ok(runs)
}
