//! One curve against several at once, with a pair in each SIMD lane.
//!
//! The table's columns are the shared curve's points and its rows the other curves'. So the inner
//! loop reads only the shared curve and one rolling row, which stay in the first cache.

use std::ops::Range;

use pulp::Simd;

use super::Curve;
use super::rule::{Rule, Space};
use crate::Result;
use crate::memory::filled;
use crate::simd::{lanes, lanes_mut};

/// Rows swept together. Their chains of dependent cells overlap in the pipeline.
const ROWS: usize = 4;

/// A strip of rows, once swept.
pub struct Finished<'a, S: Simd> {
    pub cells: usize,
    pub next_row: usize,
    /// The band of its last row, which every path to a later row crosses.
    pub bottom: &'a [S::f64s],
}

/// The last cell of the table of `shared` and each of `others`, which fill at most one vector.
/// No curve is empty, and `radius` connects the ends of every pair.
///
/// `goes_on` sees each finished strip. If it says no, the unfinished pairs get infinity.
#[inline(always)]
pub fn sweep<S: Simd, R: Rule, const PLAIN: usize>(
    simd: S,
    space: Space<PLAIN>,
    shared: Curve,
    others: &[Curve],
    radius: usize,
    mut goes_on: impl FnMut(Finished<S>) -> Result<bool>,
) -> Result<S::f64s> {
    let (infinity, zero) = (simd.splat_f64s(f64::INFINITY), simd.splat_f64s(0.0));
    let dims = space.dims();
    let mut above = filled(infinity, shared.len)?;
    let mut points = filled(zero, ROWS * dims)?;
    let mut last_cells = infinity;

    let longest = others.iter().map(|other| other.len).max().unwrap_or(0);
    for top in (0..longest).step_by(ROWS) {
        for (lane, other) in others.iter().enumerate() {
            for row in 0..ROWS {
                // A curve that has ended repeats its last point; those cells are never read.
                let point = other.point((top + row).min(other.len - 1));
                for d in 0..dims {
                    lanes_mut::<S>(&mut points[row * dims + d])[lane] = point[d];
                }
            }
        }

        let start = top.saturating_sub(radius);
        let stop = (top + ROWS + radius).min(shared.len);
        // Between these two columns all the strip's rows are inside the band.
        let full_start = (top + ROWS - 1).saturating_sub(radius).min(stop);
        let full_stop = (top + radius + 1).clamp(full_start, stop);
        let mut strip = Strip {
            simd,
            space,
            shared,
            points: &points,
            top,
            radius,
            left: [infinity; ROWS],
            corner: match (top, start) {
                (0, _) => zero,
                (_, 0) => infinity,
                _ => above[start - 1],
            },
        };
        strip.advance::<R, true>(&mut above, start..full_start);
        strip.advance::<R, false>(&mut above, full_start..full_stop);
        strip.advance::<R, true>(&mut above, full_stop..stop);

        let ends = strip.left;
        for (lane, other) in others.iter().enumerate() {
            if (top..top + ROWS).contains(&(other.len - 1)) {
                lanes_mut::<S>(&mut last_cells)[lane] =
                    lanes::<S>(&ends[other.len - 1 - top])[lane];
            }
        }
        let finished = Finished {
            cells: (stop - start) * ROWS.min(longest - top) * others.len(),
            next_row: top + ROWS,
            bottom: &above[start..stop],
        };
        if !goes_on(finished)? {
            break;
        }
    }
    Ok(last_cells)
}

/// `ROWS` rows of the table, on their way from left to right.
struct Strip<'a, S: Simd, const PLAIN: usize> {
    simd: S,
    space: Space<'a, PLAIN>,
    shared: Curve<'a>,
    points: &'a [S::f64s],
    top: usize,
    radius: usize,
    /// The column just finished, and the cell above it.
    left: [S::f64s; ROWS],
    corner: S::f64s,
}

impl<S: Simd, const PLAIN: usize> Strip<'_, S, PLAIN> {
    /// Fills `columns`, and leaves the strip's bottom row in `above` for the next strip.
    #[inline(always)]
    fn advance<R: Rule, const AT_EDGE: bool>(
        &mut self,
        above: &mut [S::f64s],
        columns: Range<usize>,
    ) {
        let (simd, dims) = (self.simd, self.space.dims());
        let points = &self.points[..ROWS * dims];
        let shared = &self.shared.values[columns.start * dims..columns.end * dims];
        let cells = above[columns.clone()].iter_mut();
        for ((cell, point), column) in cells.zip(shared.chunks_exact(dims)).zip(columns) {
            let mut up = *cell;
            let mut diagonal = std::mem::replace(&mut self.corner, up);
            for row in 0..ROWS {
                up = if AT_EDGE && (self.top + row).abs_diff(column) > self.radius {
                    simd.splat_f64s(f64::INFINITY)
                } else {
                    let cost = self.space.cost::<S, R>(
                        simd,
                        #[inline(always)]
                        |d| simd.sub_f64s(points[row * dims + d], simd.splat_f64s(point[d])),
                    );
                    R::cell(simd, cost, diagonal, simd.min_f64s(self.left[row], up))
                };
                diagonal = std::mem::replace(&mut self.left[row], up);
            }
            *cell = up;
        }
    }
}
