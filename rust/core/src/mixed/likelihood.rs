//! The deviance of a mixed model, with the fixed coefficients and the scale profiled out.
//!
//! Trial effects are eliminated first, then participant effects. Each covariance is `Λ Λ'` times
//! the scale, and Λ is never inverted, so it may lose rank.

use nalgebra::{Cholesky, DVector, Dyn};

use super::blocks::{Matrix, add_kronecker, add_scaled, column, factorised};
use super::serial::{Entries, Link};
use super::study::Study;
use crate::Result;
use crate::job::Meter;

pub const PARTICIPANT: usize = 0;
pub const TRIAL: usize = 1;

#[derive(Clone)]
pub struct Parameters {
    /// Λ at [`PARTICIPANT`] and [`TRIAL`].
    pub factors: [Matrix; 2],
    pub eta: f64,
}

/// Cross-products of the fixed design X and the response, under some inverse covariance.
#[derive(Clone)]
pub struct FixedSums {
    pub xx: Matrix,
    pub xy: DVector<f64>,
}

/// The same for one participant's random design Z.
pub struct RandomSums {
    pub zz: Matrix,
    pub zx: Matrix,
    pub zy: DVector<f64>,
}

/// What is left of a pattern once its trial effects are eliminated.
pub struct TrialEffects {
    /// Their covariance given the data and all other effects.
    pub covariance: Matrix,
    /// W'R⁻¹`[F B W]`.
    pub basis: Matrix,
    /// W'R⁻¹y, a column for each trial.
    pub values: Matrix,
}

/// The cross-products under the covariance within trials.
pub struct WithinTrials {
    /// One weighted sum, or one sum for each participant.
    pub fixed: Vec<FixedSums>,
    pub random: Vec<RandomSums>,
    pub trial_effects: Vec<TrialEffects>,
    pub links: Vec<Link>,
    squares: f64,
    log_determinant: f64,
}

/// The generalised least-squares solution.
pub struct Solution {
    pub deviance: f64,
    pub scale: f64,
    pub coefficients: DVector<f64>,
    pub information: Cholesky<f64, Dyn>,
    /// Each participant's covariance of u, given the data and θ.
    pub covariances: Vec<Matrix>,
}

/// For effects of covariance `Λ Λ'` and cross-products C: a matrix Q such that Q'Q is their
/// covariance given the data, and `log |I + Λ'CΛ|`.
fn eliminate(factor: &Matrix, products: &Matrix) -> Option<(Matrix, f64)> {
    let mut root = factor.transpose();
    if root.is_empty() {
        return Some((root, 0.0));
    }
    let system = &root * products * factor + Matrix::identity(root.nrows(), root.nrows());
    let system = system.cholesky()?;
    system.l_dirty().solve_lower_triangular_mut(&mut root);
    Some((root, system.ln_determinant()))
}

impl WithinTrials {
    /// None where rounding defeats a factorisation.
    pub fn new(
        study: &Study,
        parameters: &Parameters,
        by_participant: bool,
        meter: &mut Meter,
    ) -> Result<Option<Self>> {
        let model = study.model;
        let (k, d, n) = (model.n_fixed(), model.n_random(), study.weights.len());
        let (q, r, w) = (
            model.sizes.fixed,
            model.sizes.participant,
            model.sizes.trial,
        );
        let h = q + r;
        let link = |&lag: &f64| match model.serial {
            Some(serial) => serial.link(lag, parameters.eta),
            None => Link::independent(),
        };
        let no_fixed = FixedSums {
            xx: Matrix::zeros(k, k),
            xy: DVector::zeros(k),
        };
        let no_random = |_| RandomSums {
            zz: Matrix::zeros(d, d),
            zx: Matrix::zeros(d, k),
            zy: DVector::zeros(d),
        };
        let mut sums = Self {
            fixed: vec![no_fixed; if by_participant { n } else { 1 }],
            random: (0..n).map(no_random).collect(),
            trial_effects: Vec::new(),
            links: study.lags.iter().map(link).collect(),
            squares: 0.0,
            log_determinant: 0.0,
        };
        let entries: Vec<Entries> = sums.links.iter().map(|link| link.value).collect();

        for pattern in &study.patterns {
            meter.tick(study.pattern_work(pattern))?;
            let mut moments = study.moments(pattern, &entries);
            let basis = moments.basis.rows(h, w).into_owned();
            let values = moments.values.rows(h, w).into_owned();
            let own = basis.columns(h, w).into_owned();
            let Some((root, log_determinant)) = eliminate(&parameters.factors[TRIAL], &own) else {
                return Ok(None);
            };
            let (lost_basis, lost_values) = (&root * &basis, &root * &values);
            if w > 0 {
                let across = lost_basis.transpose();
                moments.basis.gemm(-1.0, &across, &lost_basis, 1.0);
                moments.values.gemm(-1.0, &across, &lost_values, 1.0);
            }
            sums.squares += moments.squares;
            sums.log_determinant += moments.log_determinant + pattern.weight * log_determinant;
            sums.trial_effects.push(TrialEffects {
                covariance: root.tr_mul(&root),
                basis,
                values,
            });

            let ff = moments.basis.view((0, 0), (q, q));
            if !by_participant {
                add_kronecker(&mut sums.fixed[0].xx, &pattern.xx, ff);
            }
            for cell in &pattern.cells {
                if by_participant {
                    add_kronecker(&mut sums.fixed[cell.participant].xx, &cell.xx, ff);
                }
                let random = &mut sums.random[cell.participant];
                add_kronecker(&mut random.zz, &cell.zz, moments.basis.view((q, q), (r, r)));
                add_kronecker(&mut random.zx, &cell.zx, moments.basis.view((q, 0), (r, q)));
            }
            for (at, trial) in pattern.trials.iter().enumerate() {
                let lost: f64 = column(&lost_values, at).iter().map(|v| v * v).sum();
                sums.squares -= trial.weight * lost;
                let (slot, weight) = match by_participant {
                    true => (trial.participant, 1.0),
                    false => (0, trial.weight),
                };
                let products = column(&moments.values, at);
                let xy = sums.fixed[slot].xy.as_mut_slice().chunks_exact_mut(q);
                for (target, x) in xy.zip(column(&model.design, trial.index)) {
                    add_scaled(target, weight * x, &products[..q]);
                }
                let zy = sums.random[trial.participant].zy.as_mut_slice();
                let zs = column(&model.random_design, trial.index);
                for (target, z) in zy.chunks_exact_mut(r).zip(zs) {
                    add_scaled(target, *z, &products[q..h]);
                }
            }
        }
        Ok(Some(sums))
    }

    /// Eliminates the participant effects, then the coefficients. Needs the one weighted sum.
    /// None if the coefficients are not determined, or no residual is left.
    pub fn solve(&self, study: &Study, factor: &Matrix) -> Option<Solution> {
        let (k, d) = (study.model.n_fixed(), study.model.n_random());
        let FixedSums { mut xx, mut xy } = self.fixed[0].clone();
        let (mut squares, mut log_determinant) = (self.squares, self.log_determinant);
        let mut lost_x = Matrix::zeros(d * self.random.len(), k);
        let mut lost_y = DVector::zeros(lost_x.nrows());
        let mut covariances = Vec::with_capacity(self.random.len());
        for (at, (sums, weight)) in self.random.iter().zip(&study.weights).enumerate() {
            let (root, own) = eliminate(factor, &sums.zz)?;
            log_determinant += weight * own;
            let share = weight.sqrt();
            lost_x.rows_mut(at * d, d).gemm(share, &root, &sums.zx, 0.0);
            lost_y.rows_mut(at * d, d).gemv(share, &root, &sums.zy, 0.0);
            covariances.push(root.tr_mul(&root));
        }
        let across = lost_x.transpose();
        xx.gemm(-1.0, &across, &lost_x, 1.0);
        xy.gemv(-1.0, &across, &lost_y, 1.0);
        let information = factorised(xx)?;
        let coefficients = information.solve(&xy);
        squares -= lost_y.norm_squared() + coefficients.dot(&xy);

        let mut freedom = study.n_samples;
        if study.model.reml {
            freedom -= k as f64;
            log_determinant += information.ln_determinant();
        }
        let scale = squares / freedom;
        let deviance = log_determinant + freedom * (1.0 + (std::f64::consts::TAU * scale).ln());
        deviance.is_finite().then_some(Solution {
            deviance,
            scale,
            coefficients,
            information,
            covariances,
        })
    }
}

impl RandomSums {
    /// Z'r under the covariance within trials, where r leaves out only the fixed effects.
    pub fn residual(&self, coefficients: &DVector<f64>) -> DVector<f64> {
        &self.zy - &self.zx * coefficients
    }
}
