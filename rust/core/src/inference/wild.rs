//! Wild bootstraps. A weight multiplies its unit's score, and each output is a largest |t|.

use super::lanes::{Lanes, dot};
use super::replicates::Tile;
use super::{Rows, Statistic};
use crate::Result;

/// A replicate's variance this far below the sample's is a rounded zero.
const VANISHED: f64 = 1e-16;

/// Where the replicate has no variance, the sample's stands in.
#[inline(always)]
fn squared_t(shift: Lanes, variance: Lanes, of_sample: f64) -> Lanes {
    shift.square() / variance.if_above(VANISHED * of_sample, variance, of_sample)
}

/// The plug-in bootstrap, whose standard errors are fixed.
pub struct Linear<'a> {
    /// For each point, each unit's share of the estimate's error, over the standard error.
    pub terms: Rows<'a>,
    /// The points form this many equal runs, with a maximum each.
    pub n_groups: usize,
}

impl Statistic for Linear<'_> {
    fn fits(&self, n_weights: usize) -> bool {
        self.terms.width == n_weights && self.terms.count.is_multiple_of(self.n_groups)
    }

    fn n_outputs(&self) -> usize {
        self.n_groups
    }

    fn work(&self) -> usize {
        self.terms.len()
    }

    #[inline(always)]
    fn compute(&self, tile: Tile) -> Result<()> {
        let per_group = self.terms.count / self.n_groups;
        for (group, out) in tile.out.iter_mut().enumerate() {
            for point in group * per_group..(group + 1) * per_group {
                out.raise_to(dot(tile.weights, self.terms.row(point)).square());
                tile.meter.tick(tile.weights.len())?;
            }
            *out = out.sqrt();
        }
        Ok(())
    }
}

/// The jackknife wild bootstrap-t of one model with many targets.
///
/// A replicate moves the parameters by `delta = shifts . w`. Unit i's jackknife term for a target
/// is then `w[i] * own[i] - pulls[i] . delta`.
pub struct Wild<'a> {
    /// (parameters, units)
    pub shifts: Rows<'a>,
    /// (targets, parameters)
    pub targets: Rows<'a>,
    /// (targets, units)
    pub own: Rows<'a>,
    /// (targets x units, parameters)
    pub pulls: Rows<'a>,
    /// The sample's squared standard errors. Zero leaves the target out.
    pub variances: &'a [f64],
    /// The targets form this many equal runs, with a maximum each.
    pub n_groups: usize,
}

impl Statistic for Wild<'_> {
    fn fits(&self, n: usize) -> bool {
        let (count, rank) = (self.variances.len(), self.shifts.count);
        self.shifts.width == n
            && self.targets.is(count, rank)
            && self.own.is(count, n)
            && self.pulls.is(count * n, rank)
            && count.is_multiple_of(self.n_groups)
    }

    fn n_outputs(&self) -> usize {
        self.n_groups
    }

    fn n_scratch(&self) -> usize {
        self.shifts.count
    }

    fn work(&self) -> usize {
        self.pulls.len()
    }

    #[inline(always)]
    fn compute(&self, tile: Tile) -> Result<()> {
        let (n, delta) = (tile.weights.len(), tile.scratch);
        for (k, moved) in delta.iter_mut().enumerate() {
            *moved = dot(tile.weights, self.shifts.row(k));
        }
        let per_group = self.variances.len() / self.n_groups;
        for (target, &of_sample) in self.variances.iter().enumerate() {
            tile.meter.tick(n * delta.len())?;
            if of_sample > 0.0 {
                let mut squares = Lanes::ZERO;
                for (i, (&weight, &own)) in
                    tile.weights.iter().zip(self.own.row(target)).enumerate()
                {
                    squares += (weight * own - dot(delta, self.pulls.row(target * n + i))).square();
                }
                let variance = squares * (1.0 - 1.0 / n as f64);
                let shift = dot(delta, self.targets.row(target));
                tile.out[target / per_group].raise_to(squared_t(shift, variance, of_sample));
            }
        }
        for out in tile.out {
            *out = out.sqrt();
        }
        Ok(())
    }
}

/// [`Wild`] for least squares at each point, with a maximum for each coefficient. A unit's
/// information has rank one there, so a replicate is a refit to `w * residuals`.
///
/// Points that observe the same units share a pattern.
pub struct PointwiseWild<'a> {
    /// (units, coefficients)
    pub design: Rows<'a>,
    /// (patterns x coefficients, units): the least-squares map, zero at unobserved units.
    pub solvers: Rows<'a>,
    /// (patterns, units): 1 / (1 - leverage), zero at unobserved units.
    pub inflations: Rows<'a>,
    pub patterns: &'a [usize],
    /// (points, units): the leave-one-out residuals, zero at unobserved units.
    pub residuals: Rows<'a>,
    /// (points, coefficients): the sample's squared standard errors. Zero leaves one out.
    pub variances: Rows<'a>,
}

impl Statistic for PointwiseWild<'_> {
    fn fits(&self, n: usize) -> bool {
        let (p, n_patterns) = (self.design.width, self.inflations.count);
        self.design.count == n
            && self.solvers.is(n_patterns * p, n)
            && self.inflations.width == n
            && self.patterns.iter().all(|&pattern| pattern < n_patterns)
            && self.residuals.is(self.patterns.len(), n)
            && self.variances.is(self.patterns.len(), p)
    }

    fn n_outputs(&self) -> usize {
        self.design.width
    }

    fn n_scratch(&self) -> usize {
        self.design.count + self.design.width
    }

    fn work(&self) -> usize {
        4 * self.residuals.len() * self.design.width
    }

    #[inline(always)]
    fn compute(&self, tile: Tile) -> Result<()> {
        let (n, p) = (self.design.count, self.design.width);
        let (errors, delta) = tile.scratch.split_at_mut(n);
        for (point, &pattern) in self.patterns.iter().enumerate() {
            let residuals = tile.weights.iter().zip(self.residuals.row(point));
            for (error, (&weight, &residual)) in errors.iter_mut().zip(residuals) {
                *error = weight * residual;
            }
            for (j, moved) in delta.iter_mut().enumerate() {
                *moved = dot(errors, self.solvers.row(pattern * p + j));
            }
            let mut observed = 0.0;
            let inflations = self.inflations.row(pattern);
            for (i, (error, &inflation)) in errors.iter_mut().zip(inflations).enumerate() {
                *error = ((*error - dot(delta, self.design.row(i))) * inflation).square();
                observed += f64::from(inflation > 0.0);
            }
            for (j, &of_sample) in self.variances.row(point).iter().enumerate() {
                if of_sample > 0.0 {
                    let mut squares = Lanes::ZERO;
                    for (&error, &entry) in errors.iter().zip(self.solvers.row(pattern * p + j)) {
                        squares += error * (entry * entry);
                    }
                    let variance = squares * (1.0 - 1.0 / observed);
                    tile.out[j].raise_to(squared_t(delta[j], variance, of_sample));
                }
            }
            tile.meter.tick(4 * n * p)?;
        }
        for out in tile.out {
            *out = out.sqrt();
        }
        Ok(())
    }
}
