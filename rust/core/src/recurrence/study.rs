//! The line statistics of many series, or of many windows, without their matrices.

use super::bits::Shape;
use super::lines::count_lines;
use super::plane::{Norm, Plane, States};
use super::radius::radius_for_rate;
use crate::error::require;
use crate::{Job, Result};

#[derive(Clone, Copy)]
pub enum Threshold {
    Radius(f64),
    Rate(f64),
}

/// The start and the end of a stretch of states, and its Theiler window.
pub type Segment = [usize; 3];

pub struct Study<'a> {
    pub states: States<'a>,
    pub segments: &'a [Segment],
    pub norm: Norm,
    pub threshold: Threshold,
    /// Pairs of the shortest diagonal and the shortest vertical line that count.
    pub shortest: &'a [(usize, usize)],
}

impl Study<'_> {
    pub fn work(&self) -> u64 {
        let passes = match self.threshold {
            Threshold::Radius(_) => 1,
            Threshold::Rate(_) => 2,
        };
        let work = |&[start, stop, theiler]: &Segment| {
            let count = stop.min(self.states.len()).saturating_sub(start);
            Shape {
                rows: count,
                columns: count,
                theiler: Some(theiler),
            }
            .work()
        };
        passes * self.segments.iter().map(work).sum::<u64>()
    }

    /// For each segment and each pair of shortest lines: the radius, the eligible pairs, and the
    /// line statistics.
    pub fn run(&self, job: &Job) -> Result<Vec<f64>> {
        let rows = job.map(self.segments.len(), |segment| {
            let [start, stop, theiler] = self.segments[segment];
            require(
                start <= stop && stop <= self.states.len(),
                "a segment lies outside the states",
            )?;
            let plane = Plane::auto(self.states.slice(start, stop), self.norm, theiler)?;
            let radius = match self.threshold {
                Threshold::Radius(radius) => radius,
                Threshold::Rate(rate) => radius_for_rate(&plane, rate, job)?,
            };
            // The radius is NaN only where there are no pairs.
            let lines = count_lines(&plane.within(radius.max(0.0), job.arch), job)?;
            let lead = [radius, plane.eligible_pairs() as f64];
            let row = |&shortest| lead.into_iter().chain(lines.statistics(shortest));
            Ok(self.shortest.iter().flat_map(row).collect::<Vec<_>>())
        })?;
        Ok(rows.concat())
    }
}
