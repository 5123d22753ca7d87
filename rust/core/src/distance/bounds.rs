//! Lower bounds on an elastic distance, after Keogh and Ratanamahatana (2005).
//!
//! A path matches each point of one curve with some point of the other inside the band. That costs
//! at least the distance to the box around those points. The cost is the rule's own, so the bound
//! holds for plain Euclidean distances as for squared ones.

use pulp::Simd;

use super::Curve;
use super::elastic::WIDEST_VECTOR;
use super::rule::{Rule, Space};
use crate::Result;
use crate::memory::filled;
use crate::simd::{lanes, load};

/// A curve's points and the box around each one's band, with each dimension in a run of its own.
pub struct Envelope {
    /// A run is the curve, then its last point again up to a whole vector and one vector more.
    stride: usize,
    len: usize,
    points: Vec<f64>,
    lows: Vec<f64>,
    highs: Vec<f64>,
}

impl Envelope {
    pub fn new(curve: Curve, radius: usize) -> Result<Self> {
        let stride = curve.len.next_multiple_of(WIDEST_VECTOR) + WIDEST_VECTOR;
        let mut points = filled(0.0, curve.dims * stride)?;
        for (at, value) in points.iter_mut().enumerate() {
            *value = curve.point((at % stride).min(curve.len - 1))[at / stride];
        }
        Ok(Self {
            stride,
            len: curve.len,
            lows: running_extremes(&points, stride, radius, f64::min)?,
            highs: running_extremes(&points, stride, radius, f64::max)?,
            points,
        })
    }

    /// The least that a path pays for matching all points of `self` with `other`, or as much of
    /// that as passes `limit`. Each point's share goes to `costs`.
    #[inline(always)]
    pub fn bound<S: Simd, R: Rule, const PLAIN: usize>(
        &self,
        simd: S,
        space: Space<PLAIN>,
        other: &Self,
        limit: f64,
        costs: &mut [f64],
    ) -> f64 {
        const POINTS_PER_LOOK: usize = 32;
        let zero = simd.splat_f64s(0.0);
        let whole = self.len - self.len % S::F64_LANES;
        let (mut joined, mut bound) = (zero, 0.0);
        for start in (0..self.len).step_by(POINTS_PER_LOOK) {
            for at in (start..self.len.min(start + POINTS_PER_LOOK)).step_by(S::F64_LANES) {
                // A band past the end of `other` lies within that of its last point.
                let boxed = at.min(other.len - 1);
                let cost = space.cost::<S, R>(
                    simd,
                    #[inline(always)]
                    |d| {
                        let point = load::<S>(&self.points[d * self.stride + at..]);
                        let low = load::<S>(&other.lows[d * other.stride + boxed..]);
                        let high = load::<S>(&other.highs[d * other.stride + boxed..]);
                        simd.sub_f64s(point, simd.min_f64s(high, simd.max_f64s(low, point)))
                    },
                );
                costs[at..at + S::F64_LANES].copy_from_slice(lanes::<S>(&cost));
                if at < whole {
                    joined = R::join(simd, joined, cost);
                }
            }
            bound = join_all::<R>(0.0, lanes::<S>(&joined));
            if bound > limit {
                return bound;
            }
        }
        join_all::<R>(bound, &costs[whole..self.len])
    }
}

#[inline(always)]
pub fn join_all<R: Rule>(first: f64, others: &[f64]) -> f64 {
    let join = |joined, &other| R::join(pulp::Scalar, joined, other);
    others.iter().fold(first, join)
}

/// The `extreme` of the values within `radius` of each, in runs of `stride`.
fn running_extremes(
    values: &[f64],
    stride: usize,
    radius: usize,
    extreme: fn(f64, f64) -> f64,
) -> Result<Vec<f64>> {
    let (mut narrow, mut wide) = (filled(0.0, values.len())?, filled(0.0, values.len())?);
    wide.copy_from_slice(values);
    // Three windows side by side make one of three times the width.
    let (mut reach, radius) = (0, radius.min(stride));
    while reach < radius {
        let shift = (2 * reach + 1).min(radius - reach);
        std::mem::swap(&mut narrow, &mut wide);
        for (narrow, wide) in narrow.chunks(stride).zip(wide.chunks_mut(stride)) {
            for (at, value) in wide.iter_mut().enumerate() {
                let (before, after) = (at.saturating_sub(shift), (at + shift).min(stride - 1));
                *value = extreme(narrow[at], extreme(narrow[before], narrow[after]));
            }
        }
        reach += shift;
    }
    Ok(wide)
}
