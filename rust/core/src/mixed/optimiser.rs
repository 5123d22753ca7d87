//! Minimises the deviance over the covariance parameters.
//!
//! Two kinds of step take turns. A scoring step moves each covariance Ψ and projects it on the
//! positive semi-definite matrices, so it can reach the boundary exactly, and leave it; where it
//! finds nothing to gain, the optimum's conditions hold. BFGS on the factors of Ψ then learns how
//! the levels and the serial parameter trade off. Both work in coordinates taken from the
//! information, so neither depends on the units or on the basis.

use nalgebra::DVector;

use super::blocks::Matrix;
use super::gradient::{LevelSlope, Slope, slope};
use super::likelihood::{PARTICIPANT, Parameters, WithinTrials};
use super::study::Study;
use crate::Result;
use crate::job::Meter;

/// Scoring goes on while a step gains this much deviance, for at most so many steps in a row.
const LARGE_GAIN: f64 = 3.0;
const MOST_SCORING_STEPS: usize = 8;
/// BFGS then takes its coordinates afresh.
const MOST_BFGS_STEPS: usize = 30;
const MOST_HALVINGS: i32 = 20;
/// A step that promises less than this may fail through the deviance's rounding alone.
const ROUNDING_GAIN: f64 = 1e-4;
const SUFFICIENT_DECREASE: f64 = 1e-4;

#[derive(Clone, Copy)]
pub struct Limits {
    pub iterations: usize,
    /// The gain in deviance that is not worth a step.
    pub tolerance: f64,
}

pub struct Optimum {
    pub parameters: Parameters,
    pub iterations: usize,
    pub converged: bool,
}

pub struct Point {
    parameters: Parameters,
    pub deviance: f64,
    pub slope: Slope,
}

pub struct Objective<'a, 'job> {
    study: &'a Study<'a>,
    meter: &'a mut Meter<'job>,
    /// Kept from one evaluation to the next when no parameter changes it.
    sums: Option<WithinTrials>,
}

impl<'a, 'job> Objective<'a, 'job> {
    pub fn new(study: &'a Study<'a>, meter: &'a mut Meter<'job>) -> Self {
        Self {
            study,
            meter,
            sums: None,
        }
    }

    /// The point, if its deviance is defined and at most `ceiling`.
    pub fn at(&mut self, parameters: Parameters, ceiling: f64) -> Result<Option<Point>> {
        let study = self.study;
        if self.sums.is_none() || study.model.has_trial_parameters() {
            self.sums = WithinTrials::new(study, &parameters, false, self.meter)?;
        }
        let Some(sums) = &self.sums else {
            return Ok(None);
        };
        let solution = sums.solve(study, &parameters.factors[PARTICIPANT]);
        let Some(solution) = solution.filter(|found| found.deviance <= ceiling) else {
            return Ok(None);
        };
        Ok(Some(Point {
            parameters,
            deviance: solution.deviance,
            slope: slope(study, sums, &solution, self.meter)?,
        }))
    }

    /// None if the deviance is not defined at `start`.
    pub fn minimise(&mut self, start: Parameters, limits: Limits) -> Result<Option<Optimum>> {
        let Some(mut point) = self.at(start, f64::INFINITY)? else {
            return Ok(None);
        };
        let (mut iterations, mut in_a_row, mut converged) = (0, 0, false);
        while iterations < limits.iterations {
            iterations += 1;
            let Some(charts) = Chart::pair(&point) else {
                break;
            };
            let (target, promise) = self.scoring_step(&point, &charts, 1.0);
            if promise < limits.tolerance {
                // A last step, if it makes an all but vanished variance exactly 0.
                if ranks(&target) != ranks(&point.parameters) {
                    let ceiling = point.deviance + limits.tolerance;
                    point = self.at(target, ceiling)?.unwrap_or(point);
                }
                converged = true;
                break;
            }
            let before = point.deviance;
            for halvings in 0..MOST_HALVINGS {
                let (target, gain) = self.scoring_step(&point, &charts, 0.5_f64.powi(halvings));
                if let Some(next) = self.at(target, before - SUFFICIENT_DECREASE * gain)? {
                    point = next;
                    break;
                }
            }
            in_a_row += 1;
            if before - point.deviance > LARGE_GAIN && in_a_row < MOST_SCORING_STEPS {
                continue;
            }
            in_a_row = 0;
            let budget = MOST_BFGS_STEPS.min(limits.iterations - iterations);
            iterations += self.bfgs(&mut point, budget, limits.tolerance)?;
            if before - point.deviance < limits.tolerance {
                converged = promise < ROUNDING_GAIN;
                break;
            }
        }
        Ok(Some(Optimum {
            parameters: point.parameters,
            iterations,
            converged,
        }))
    }

    fn eta_bounds(&self) -> (f64, f64) {
        self.study.model.serial.map_or((0.0, 0.0), |s| s.bounds)
    }

    /// Where a scoring step of relative `length` leads, and what the gradient says that it gains.
    fn scoring_step(&self, from: &Point, charts: &[Chart; 2], length: f64) -> (Parameters, f64) {
        let (low, high) = self.eta_bounds();
        let (eta, slope) = (from.parameters.eta, &from.slope);
        let newton = -slope.eta / slope.eta_curvature.max(f64::MIN_POSITIVE);
        let next = (eta + length * newton.clamp(-1.0, 1.0)).clamp(low, high);
        let mut gain = slope.eta * (eta - next);
        let factors = charts.each_ref().map(|chart| {
            let covariance = Matrix::from_diagonal(&chart.variances);
            let (axes, variances) =
                spectrum(&covariance - &chart.gradient * (length / chart.units));
            let root = axes * Matrix::from_diagonal(&variances.map(f64::sqrt));
            gain += chart.gradient.dot(&(covariance - &root * root.transpose()));
            &chart.axes * root
        });
        (Parameters { factors, eta: next }, gain)
    }

    /// Moves `point` by at most `budget` steps, and returns their number.
    fn bfgs(&mut self, point: &mut Point, budget: usize, tolerance: f64) -> Result<usize> {
        let Some(space) = Space::around(point, self.eta_bounds()) else {
            return Ok(0);
        };
        let mut position = DVector::zeros(space.entries.len() + 1);
        // The same covariances, with the factors turned onto the space's axes.
        point.parameters = space.parameters(&position);
        let mut gradient = space.gradient(point);
        let mut inverse = Matrix::identity(gradient.len(), gradient.len());
        for steps in 0..budget {
            let direction = -(&inverse * &gradient);
            let promise = -direction.dot(&gradient);
            if promise.is_nan() || promise < tolerance / 2.0 {
                return Ok(steps);
            }
            let mut accepted = None;
            for halvings in 0..MOST_HALVINGS {
                let length = 0.5_f64.powi(halvings);
                let step = &direction * length;
                let ceiling = point.deviance - SUFFICIENT_DECREASE * length * promise;
                if let Some(next) = self.at(space.parameters(&(&position + &step)), ceiling)? {
                    accepted = Some((next, step));
                    break;
                }
            }
            let Some((next, step)) = accepted else {
                return Ok(steps);
            };
            *point = next;
            if space.reached_bound(point) {
                return Ok(steps + 1);
            }
            let change = space.gradient(point) - &gradient;
            let curvature = step.dot(&change);
            if curvature > 1e-10 * step.norm() * change.norm() {
                let moved = &inverse * &change;
                let stretch = (curvature + change.dot(&moved)) / curvature.powi(2);
                inverse.ger(stretch, &step, &step, 1.0);
                inverse.ger(-1.0 / curvature, &moved, &step, 1.0);
                inverse.ger(-1.0 / curvature, &step, &moved, 1.0);
            }
            position += step;
            gradient += change;
        }
        Ok(budget)
    }
}

fn ranks(parameters: &Parameters) -> [usize; 2] {
    let rank = |factor: &Matrix| factor.column_iter().filter(|c| c.norm() > 0.0).count();
    parameters.factors.each_ref().map(rank)
}

/// Eigenvectors, and eigenvalues from the largest down, with 0 for any at or below rounding.
fn spectrum(symmetric: Matrix) -> (Matrix, DVector<f64>) {
    if symmetric.is_empty() {
        return (symmetric, DVector::zeros(0));
    }
    let found = symmetric.symmetric_eigen();
    let values = &found.eigenvalues;
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    let floor = 1e-14 * values.amax();
    let sorted = values.select_rows(&order);
    (
        found.eigenvectors.select_columns(&order),
        sorted.map(|value| if value > floor { value } else { 0.0 }),
    )
}

/// Coordinates for one level, in which the metric is the identity and Ψ is diagonal.
struct Chart {
    axes: Matrix,
    variances: DVector<f64>,
    gradient: Matrix,
    units: f64,
}

impl Chart {
    fn pair(point: &Point) -> Option<[Self; 2]> {
        let chart = |at: usize| Self::new(&point.parameters.factors[at], &point.slope.levels[at]);
        Some([chart(0)?, chart(1)?])
    }

    fn new(factor: &Matrix, slope: &LevelSlope) -> Option<Self> {
        // The ridge covers directions of which the data say nothing.
        let ridge = Matrix::identity(factor.nrows(), factor.nrows()) * 1e-12 * slope.metric.trace();
        let root = (&slope.metric + ridge).cholesky()?.unpack();
        let whitened = root.tr_mul(factor);
        let (turn, variances) = spectrum(&whitened * whitened.transpose());
        let axes = root.tr_solve_lower_triangular(&turn)?;
        let gradient = axes.tr_mul(&slope.gradient) * &axes;
        gradient.sum().is_finite().then_some(Self {
            axes,
            variances,
            gradient,
            units: slope.units,
        })
    }
}

/// BFGS's coordinates: the lower triangles of the charts' factors, then η, each scaled so that the
/// deviance's second derivative is near 1.
struct Space {
    charts: [Chart; 2],
    /// Level, row, column and scale.
    entries: Vec<(usize, usize, usize, f64)>,
    eta: f64,
    /// 0 holds η at a bound.
    eta_scale: f64,
    bounds: (f64, f64),
}

impl Space {
    fn around(point: &Point, bounds: (f64, f64)) -> Option<Self> {
        let charts = Chart::pair(point)?;
        let mut entries = Vec::new();
        for (level, chart) in charts.iter().enumerate() {
            let spread = chart.variances.iter().enumerate();
            for (column, variance) in spread.filter(|(_, variance)| **variance > 0.0) {
                for row in column..chart.variances.len() {
                    let appearances = if row == column { 4.0 } else { 2.0 };
                    let curvature = appearances * chart.units * variance
                        + 2.0 * chart.gradient[(row, row)].abs();
                    entries.push((level, row, column, 1.0 / curvature.sqrt()));
                }
            }
        }
        let eta = point.parameters.eta;
        let free = bounds.0 < eta && eta < bounds.1;
        let curvature = point.slope.eta_curvature.max(1.0);
        Some(Self {
            charts,
            entries,
            eta,
            eta_scale: if free { 1.0 / curvature.sqrt() } else { 0.0 },
            bounds,
        })
    }

    fn parameters(&self, position: &DVector<f64>) -> Parameters {
        let root = |chart: &Chart| Matrix::from_diagonal(&chart.variances.map(f64::sqrt));
        let mut roots = self.charts.each_ref().map(root);
        for (&(level, row, column, scale), value) in self.entries.iter().zip(position) {
            roots[level][(row, column)] += scale * value;
        }
        let eta = self.eta + self.eta_scale * position[self.entries.len()];
        Parameters {
            factors: [0, 1].map(|level| &self.charts[level].axes * &roots[level]),
            eta: eta.clamp(self.bounds.0, self.bounds.1),
        }
    }

    fn gradient(&self, point: &Point) -> DVector<f64> {
        let slopes = [0, 1].map(|level| {
            let gradient = &point.slope.levels[level].gradient;
            self.charts[level].axes.tr_mul(gradient) * &point.parameters.factors[level] * 2.0
        });
        let of_factors = self.entries.iter();
        let all = of_factors
            .map(|&(level, row, column, scale)| scale * slopes[level][(row, column)])
            .chain([self.eta_scale * point.slope.eta]);
        DVector::from_iterator(self.entries.len() + 1, all)
    }

    fn reached_bound(&self, point: &Point) -> bool {
        self.eta_scale > 0.0 && [self.bounds.0, self.bounds.1].contains(&point.parameters.eta)
    }
}
