//! The optimal path of one pair, at a byte for each cell of the band.

use pulp::{Scalar, Simd};

use super::rule::{Space, Symmetric1};
use super::{Curve, Elastic, Metric};
use crate::error::require;
use crate::memory::{filled, reserved};
use crate::{Job, Result};

/// A scalar cell that remembers its step costs about this many SIMD cells.
const WORK_PER_CELL: usize = 5;

pub struct Alignment {
    /// The last cell of the table: the distance before any normalising.
    pub total: f64,
    /// The matched positions in the two curves, from `[0, 0]` to their ends.
    pub path: Vec<[usize; 2]>,
}

#[derive(Clone, Copy)]
enum Step {
    Diagonal,
    Down,
    Across,
}

pub struct PathSearch<'a> {
    elastic: Elastic<'a>,
    a: Curve<'a>,
    b: Curve<'a>,
}

impl<'a> PathSearch<'a> {
    pub fn new(elastic: Elastic<'a>, a: Curve<'a>, b: Curve<'a>) -> Result<Self> {
        require(a.len > 0 && b.len > 0, "a path needs points on both sides")?;
        elastic.check(a, b)?;
        Ok(Self { elastic, a, b })
    }

    pub fn work(&self) -> u64 {
        self.cells().saturating_mul(WORK_PER_CELL) as u64
    }

    fn cells(&self) -> usize {
        self.a
            .len
            .saturating_mul(self.elastic.band_width(self.b.len))
    }

    pub fn run(&self, job: &Job) -> Result<Alignment> {
        let Self { elastic, a, b } = *self;
        let width = elastic.band_width(b.len);
        let first_column = |i: usize| i.saturating_sub(elastic.radius);
        // Reserved whole but touched row by row, so that a large table can be interrupted.
        let mut steps = reserved(self.cells())?;
        let mut row = filled(f64::INFINITY, b.len)?;
        let mut meter = job.meter();

        for i in 0..a.len {
            let (start, stop) = (first_column(i), (i + elastic.radius + 1).min(b.len));
            let mut diagonal = match (i, start) {
                (0, _) => 0.0,
                (_, 0) => f64::INFINITY,
                _ => row[start - 1],
            };
            let mut left = f64::INFINITY;
            steps.extend((start..stop).map(|j| {
                let (p, q) = (a.point(i), b.point(j));
                let cost = Space::<0>(elastic.weights)
                    .cost::<_, Symmetric1>(Scalar, |d| Scalar.sub_f64s(p[d], q[d]));
                let (step, total) = best_step(elastic.metric, cost, diagonal, row[j], left);
                diagonal = std::mem::replace(&mut row[j], total);
                left = total;
                step
            }));
            steps.resize((i + 1) * width, Step::Diagonal);
            meter.tick(width * WORK_PER_CELL)?;
        }
        let total = row[b.len - 1];
        // An infinite total has no path to follow back.
        require(total.is_finite(), "the distance overflows")?;

        let (mut i, mut j) = (a.len - 1, b.len - 1);
        let mut path = vec![[i, j]];
        while i + j > 0 {
            (i, j) = match steps[i * width + j - first_column(i)] {
                Step::Diagonal => (i - 1, j - 1),
                Step::Down => (i - 1, j),
                Step::Across => (i, j - 1),
            };
            path.push([i, j]);
        }
        path.reverse();
        Ok(Alignment { total, path })
    }
}

/// The step into a cell and the cell's value. A tie goes to the diagonal, then to the cell above.
fn best_step(metric: Metric, cost: f64, diagonal: f64, up: f64, left: f64) -> (Step, f64) {
    let (diagonal, up, left) = match metric {
        Metric::Frechet => (diagonal, up, left),
        Metric::Symmetric1 => (diagonal + cost, up + cost, left + cost),
        Metric::Symmetric2 | Metric::Symmetric2Normalized => {
            (diagonal + 2.0 * cost, up + cost, left + cost)
        }
    };
    let side = if up <= left {
        (Step::Down, up)
    } else {
        (Step::Across, left)
    };
    let (step, least) = if diagonal <= side.1 {
        (Step::Diagonal, diagonal)
    } else {
        side
    };
    match metric {
        Metric::Frechet => (step, least.max(cost)),
        _ => (step, least),
    }
}
