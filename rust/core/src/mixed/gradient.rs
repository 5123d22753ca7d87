//! The deviance's derivatives, from the moments of the effects given the data.

use nalgebra::DVector;

use super::blocks::{Matrix, add_contraction, add_scaled, column, column_mut};
use super::likelihood::{Solution, TrialEffects, WithinTrials};
use super::serial::Entries;
use super::study::{Pattern, Study};
use crate::Result;
use crate::job::Meter;

/// How the deviance changes with one level's relative covariance Ψ.
pub struct LevelSlope {
    pub gradient: Matrix,
    /// K, the units' mean of Z'V⁻¹Z. The second derivative is about `units · tr(K dΨ K dΨ)`.
    pub metric: Matrix,
    pub units: f64,
}

pub struct Slope {
    pub levels: [LevelSlope; 2],
    pub eta: f64,
    pub eta_curvature: f64,
}

/// A participant's u given the data. Under REML, θ is uncertain too.
struct Posterior {
    covariance: Matrix,
    with_coefficients: Matrix,
}

impl LevelSlope {
    fn zero(size: usize, units: f64) -> Self {
        Self {
            gradient: Matrix::zeros(size, size),
            metric: Matrix::zeros(size, size),
            units,
        }
    }

    /// Adds `weight` units with the cross-products `products`, whose effects have `covariance`
    /// given the data. `explained` is their mean second moment of Z'r before this elimination.
    fn add(&mut self, weight: f64, products: &Matrix, covariance: &Matrix, explained: &Matrix) {
        let kept = Matrix::identity(products.nrows(), products.nrows()) - products * covariance;
        let expected = &kept * products;
        self.gradient += (&expected - &kept * explained * kept.transpose()) * weight;
        self.metric += expected * (weight / self.units);
    }
}

/// Each participant's predicted u.
pub fn participant_effects(sums: &WithinTrials, solution: &Solution) -> Vec<DVector<f64>> {
    let pairs = sums.random.iter().zip(&solution.covariances);
    pairs
        .map(|(sums, covariance)| covariance * sums.residual(&solution.coefficients))
        .collect()
}

/// The predicted coefficients on `[F B W]`, a column for each trial; and W'R⁻¹r, where r is the
/// residual before the trial's own effect.
pub fn trial_coefficients(
    study: &Study,
    pattern: &Pattern,
    effects: &TrialEffects,
    coefficients: &DVector<f64>,
    participants: &[DVector<f64>],
) -> (Matrix, Matrix) {
    let (model, sizes) = (study.model, study.model.sizes);
    let mut found = Matrix::zeros(model.basis.ncols(), pattern.trials.len());
    for (at, trial) in pattern.trials.iter().enumerate() {
        let (fixed, random) = column_mut(&mut found, at).split_at_mut(sizes.fixed);
        let curves = coefficients.as_slice().chunks_exact(sizes.fixed);
        for (curve, x) in curves.zip(column(&model.design, trial.index)) {
            add_scaled(fixed, *x, curve);
        }
        let own = participants[trial.participant].as_slice();
        let zs = column(&model.random_design, trial.index);
        for (curve, z) in own.chunks_exact(sizes.participant).zip(zs) {
            add_scaled(random, *z, curve);
        }
    }
    let residuals = &effects.values - &effects.basis * &found;
    let own = &effects.covariance * &residuals;
    found.rows_mut(sizes.shared(), sizes.trial).copy_from(&own);
    (found, residuals)
}

pub fn slope(
    study: &Study,
    sums: &WithinTrials,
    solution: &Solution,
    meter: &mut Meter,
) -> Result<Slope> {
    let model = study.model;
    let (k, d) = (model.n_fixed(), model.n_random());
    let mut slope = Slope {
        levels: [
            LevelSlope::zero(d, study.weights.iter().sum()),
            LevelSlope::zero(model.sizes.trial, study.n_trials),
        ],
        eta: 0.0,
        eta_curvature: 0.0,
    };
    meter.tick(k * k * (k + d * sums.random.len()))?;
    let uncertainty = match model.reml {
        true => solution.information.inverse(),
        false => Matrix::zeros(k, k),
    };
    // One large product is far quicker than one for each participant.
    let mut stacked = Matrix::zeros(d * sums.random.len(), k);
    for (at, own) in sums.random.iter().enumerate() {
        stacked.rows_mut(at * d, d).copy_from(&own.zx);
    }
    let stacked = stacked * &uncertainty;

    let mut posteriors = Vec::new();
    for (at, own) in sums.random.iter().enumerate() {
        let (reach, covariance) = (stacked.rows(at * d, d), &solution.covariances[at]);
        let from_coefficients = reach * own.zx.transpose();
        let residual = own.residual(&solution.coefficients);
        let explained = &from_coefficients + &residual * residual.transpose() / solution.scale;
        slope.levels[0].add(study.weights[at], &own.zz, covariance, &explained);
        if model.has_trial_parameters() {
            let weighted = covariance * study.weights[at];
            posteriors.push(Posterior {
                covariance: &weighted * from_coefficients * covariance + &weighted,
                with_coefficients: -weighted * reach,
            });
        }
    }
    if !model.has_trial_parameters() {
        return Ok(slope);
    }

    let (h, w) = (model.sizes.shared(), model.sizes.trial);
    let means = participant_effects(sums, solution);
    let entries: Vec<Entries> = sums.links.iter().map(|link| link.slope).collect();
    for (pattern, effects) in study.patterns.iter().zip(&sums.trial_effects) {
        meter.tick(study.pattern_work(pattern))?;
        let shared = shared_covariance(study, pattern, &uncertainty, &posteriors);
        let (found, residuals) =
            trial_coefficients(study, pattern, effects, &solution.coefficients, &means);
        let weighted = |columns: &Matrix| {
            let mut scaled = columns.clone();
            for (mut column, trial) in scaled.column_iter_mut().zip(&pattern.trials) {
                column *= trial.weight / solution.scale;
            }
            scaled
        };
        let across = effects.basis.columns(0, h).transpose();
        let reach = &shared * &across;
        let from_shared = across.tr_mul(&reach);
        let explained = &from_shared + weighted(&residuals) * residuals.transpose();
        let own = effects.basis.columns(h, w).into_owned();
        let covariance = &effects.covariance;
        slope.levels[1].add(
            pattern.weight,
            &own,
            covariance,
            &(explained / pattern.weight),
        );

        if model.serial.is_some() {
            let change = study.moments(pattern, &entries);
            let of_trials = covariance * from_shared * covariance + covariance * pattern.weight;
            let uncertain = change.basis.view((0, 0), (h, h)).dot(&shared)
                - 2.0 * change.basis.view((0, h), (h, w)).dot(&(reach * covariance))
                + change.basis.view((h, h), (w, w)).dot(&of_trials);
            let fitted = weighted(&found).dot(&(&change.basis * &found - change.values * 2.0));
            slope.eta +=
                change.log_determinant + uncertain + fitted + change.squares / solution.scale;
            let links = pattern.samples.iter().map(|&(_, lag)| &sums.links[lag]);
            slope.eta_curvature += pattern.weight * links.map(|link| link.curvature).sum::<f64>();
        }
    }
    Ok(slope)
}

/// The covariance, given the data, of a trial's coefficients on `[F B]`, summed over `pattern`.
fn shared_covariance(
    study: &Study,
    pattern: &Pattern,
    uncertainty: &Matrix,
    posteriors: &[Posterior],
) -> Matrix {
    let (q, r) = (study.model.sizes.fixed, study.model.sizes.participant);
    let [mut ff, mut bf, mut bb] = [(q, q), (r, q), (r, r)].map(|(a, b)| Matrix::zeros(a, b));
    add_contraction(&mut ff, &pattern.xx, uncertainty);
    for cell in &pattern.cells {
        let posterior = &posteriors[cell.participant];
        add_contraction(&mut bf, &cell.zx, &posterior.with_coefficients);
        add_contraction(&mut bb, &cell.zz, &posterior.covariance);
    }
    let mut whole = ff.resize(q + r, q + r, 0.0);
    whole.view_mut((q, 0), (r, q)).copy_from(&bf);
    whole.view_mut((0, q), (q, r)).tr_copy_from(&bf);
    whole.view_mut((q, q), (r, r)).copy_from(&bb);
    whole
}
