//! One pair of curves, swept along anti-diagonals, whose cells do not depend on each other.
//!
//! The table is cut into strips of rows, so that the diagonals in use stay in the cache however
//! long the curves are.

use pulp::Simd;

use super::Curve;
use super::rule::{Rule, Space};
use crate::Result;
use crate::job::Meter;
use crate::memory::filled;

const STRIP_ROWS: usize = if cfg!(test) { 12 } else { 1100 };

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
    let height = a.len.div_ceil(a.len.div_ceil(STRIP_ROWS));
    // A diagonal's last vector may run past its end, so every buffer is padded.
    let stride = height + S::F64_LANES + 1;
    let backwards = ByDimension::new(b, b.len + S::F64_LANES, (0..b.len).rev())?;
    let mut above = filled(f64::INFINITY, b.len)?;
    let mut buffers = filled(f64::INFINITY, 3 * stride)?;

    for top in (0..a.len).step_by(height) {
        let bottom = (top + height).min(a.len) - 1;
        let forwards = ByDimension::new(a, stride, top..bottom + 1)?;
        let (leftmost, rightmost) = (top.saturating_sub(radius), (bottom + radius).min(b.len - 1));

        // Row `top + k` of a diagonal is at index k + 1, and the row above the strip at 0.
        buffers.fill(f64::INFINITY);
        let (mut older, rest) = buffers.split_at_mut(stride);
        let (mut previous, mut current) = rest.split_at_mut(stride);
        older[0] = match (top, leftmost) {
            (0, _) => 0.0,
            (_, 0) => f64::INFINITY,
            _ => above[leftmost - 1],
        };

        for sum in top + leftmost..=bottom + rightmost {
            previous[0] = above.get(sum - top).copied().unwrap_or(f64::INFINITY);
            let in_band = sum.saturating_sub(radius).div_ceil(2)..(sum + radius) / 2 + 1;
            let start = in_band.start.max(top).max(sum.saturating_sub(b.len - 1));
            let stop = in_band.end.min(bottom + 1).min(sum + 1);
            let (first, count) = (start - top, (stop - start).div_ceil(S::F64_LANES));

            let cells = &mut S::as_mut_simd_f64s(&mut current[first + 1..]).0[..count];
            let coordinates = |d: usize| {
                let from_a = forwards.vectors::<S>(d, first, count);
                let from_b = backwards.vectors::<S>(d, b.len - 1 + start - sum, count);
                (from_a, from_b)
            };
            let [diagonals, ups, lefts] = [(&*older, 0), (&*previous, 0), (&*previous, 1)]
                .map(|(diagonal, shift)| &S::as_simd_f64s(&diagonal[first + shift..]).0[..count]);
            space.for_each_cost::<S, R>(
                simd,
                cells,
                coordinates,
                #[inline(always)]
                |v, cost| R::cell(simd, cost, diagonals[v], simd.min_f64s(ups[v], lefts[v])),
            );
            current[first] = f64::INFINITY;
            current[stop - top + 1] = f64::INFINITY;
            if (start..stop).contains(&bottom) {
                above[sum - bottom] = current[bottom - top + 1];
            }

            (older, previous, current) = (previous, current, older);
            meter.tick(stop - start)?;
        }
    }
    Ok(above[b.len - 1])
}

/// Some points of a curve, with each dimension in a run of its own.
struct ByDimension {
    runs: Vec<f64>,
    stride: usize,
}

impl ByDimension {
    fn new(curve: Curve, stride: usize, points: impl Iterator<Item = usize>) -> Result<Self> {
        let mut runs = filled(0.0, curve.dims * stride)?;
        for (at, point) in points.enumerate() {
            for (d, &value) in curve.point(point).iter().enumerate() {
                runs[d * stride + at] = value;
            }
        }
        Ok(Self { runs, stride })
    }

    #[inline(always)]
    fn vectors<S: Simd>(&self, d: usize, first: usize, count: usize) -> &[S::f64s] {
        &S::as_simd_f64s(&self.runs[d * self.stride + first..]).0[..count]
    }
}
