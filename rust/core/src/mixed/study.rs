//! The data of a mixed model, grouped so that trials with the same gaps share their work.

use rustc_hash::FxHashMap;

use super::blocks::{Matrix, add_scaled, column, column_mut};
use super::serial::{Entries, Serial};
use crate::Result;
use crate::error::require;

/// `y = (x ⊗ F) θ + (z ⊗ B) u + W v + e`, for each trial.
pub struct Model {
    /// A column for each trial, with NaN where a sample is missing.
    pub values: Matrix,
    /// x, a column for each trial.
    pub design: Matrix,
    /// z, a column for each trial.
    pub random_design: Matrix,
    pub participants: Vec<usize>,
    /// `[F B W]`, a row for each time.
    pub basis: Matrix,
    pub sizes: Sizes,
    /// The times, in the unit of the lags.
    pub positions: Vec<f64>,
    pub serial: Option<Serial>,
    pub reml: bool,
}

/// The columns of F, B and W.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub fixed: usize,
    pub participant: usize,
    pub trial: usize,
}

impl Sizes {
    /// The columns that a trial shares with others.
    pub fn shared(&self) -> usize {
        self.fixed + self.participant
    }
}

impl Model {
    pub fn check(&self) -> Result<()> {
        let (times, trials) = self.values.shape();
        let each_trial = [&self.design, &self.random_design].map(Matrix::ncols);
        require(
            each_trial == [trials; 2]
                && self.participants.len() == trials
                && self.participants.iter().all(|&at| at < trials)
                && self.positions.len() == times
                && self.basis.shape() == (times, self.sizes.shared() + self.sizes.trial),
            "the model's arrays differ in shape",
        )?;
        require(
            times * trials * self.n_fixed() * self.n_random() > 0,
            "the model is empty",
        )?;
        require(
            self.serial.is_none_or(|s| s.bounds.0 <= s.bounds.1),
            "the serial bounds are out of order",
        )
    }

    pub fn n_participants(&self) -> usize {
        self.participants.iter().max().map_or(0, |last| last + 1)
    }

    pub fn n_fixed(&self) -> usize {
        self.design.nrows() * self.sizes.fixed
    }

    /// The length of u.
    pub fn n_random(&self) -> usize {
        self.random_design.nrows() * self.sizes.participant
    }

    /// Whether anything within a trial depends on the covariance parameters.
    pub fn has_trial_parameters(&self) -> bool {
        self.serial.is_some() || self.sizes.trial > 0
    }
}

/// A model's participants, each counted some number of times.
pub struct Study<'a> {
    pub model: &'a Model,
    /// The counts that are not zero. Cells number participants by their place here.
    pub weights: Vec<f64>,
    pub patterns: Vec<Pattern>,
    /// The distinct lags between successive samples.
    pub lags: Vec<f64>,
    pub n_samples: f64,
    pub n_trials: f64,
    /// `[F B W]`, a column for each time.
    basis_by_time: Matrix,
}

/// The trials that miss the same samples.
pub struct Pattern {
    /// Each observed time, and the place in `Study::lags` of its lag from the one before.
    pub samples: Vec<(usize, usize)>,
    pub trials: Vec<Trial>,
    pub cells: Vec<Cell>,
    /// Weighted `Σ x x'`.
    pub xx: Matrix,
    pub weight: f64,
    /// A column for each trial, with 0 where a sample is missing.
    values: Matrix,
    /// For each sample, the weighted sums of its square and of its product with the one before.
    products: Vec<(f64, f64)>,
}

#[derive(Clone, Copy)]
pub struct Trial {
    pub index: usize,
    pub participant: usize,
    pub weight: f64,
}

/// The sums of products of the predictors, over one participant's trials of one pattern.
pub struct Cell {
    pub participant: usize,
    pub xx: Matrix,
    pub zx: Matrix,
    pub zz: Matrix,
}

/// A pattern's cross-products under a tridiagonal matrix T, with G = `[F B W]`.
pub struct Moments {
    /// G'TG.
    pub basis: Matrix,
    /// G'Ty, a column for each trial.
    pub values: Matrix,
    /// Weighted `Σ y'Ty`.
    pub squares: f64,
    /// The weighted sum of the entries' `log_variance`.
    pub log_determinant: f64,
}

impl<'a> Study<'a> {
    pub fn new(model: &'a Model, counts: &[f64]) -> Self {
        let mut weights = Vec::new();
        let mut places = Vec::new();
        for &count in counts {
            places.push(weights.len());
            weights.extend((count > 0.0).then_some(count));
        }
        let mut order: Vec<usize> = (0..model.participants.len()).collect();
        order.retain(|&index| counts[model.participants[index]] > 0.0);
        order.sort_by_key(|&index| model.participants[index]);

        let mut known = FxHashMap::default();
        let mut groups: Vec<Vec<Trial>> = Vec::new();
        for index in order {
            let values = column(&model.values, index);
            let gaps: Vec<usize> = (0..values.len()).filter(|&t| values[t].is_nan()).collect();
            let at = *known.entry(gaps).or_insert_with(|| {
                groups.push(Vec::new());
                groups.len() - 1
            });
            let participant = places[model.participants[index]];
            groups[at].push(Trial {
                index,
                participant,
                weight: weights[participant],
            });
        }

        let (mut lags, mut lag_places) = (Vec::new(), FxHashMap::default());
        let mut place_of = |lag: f64| {
            *lag_places.entry(lag.to_bits()).or_insert_with(|| {
                lags.push(lag);
                lags.len() - 1
            })
        };
        let patterns: Vec<Pattern> = groups
            .into_iter()
            .map(|trials| Pattern::new(model, trials, &mut place_of))
            .collect();
        let samples = patterns.iter().map(|p| p.weight * p.samples.len() as f64);
        Self {
            model,
            weights,
            lags,
            n_samples: samples.sum(),
            n_trials: patterns.iter().map(|pattern| pattern.weight).sum(),
            patterns,
            basis_by_time: model.basis.transpose(),
        }
    }

    /// `entries` has an item for each of `lags`.
    pub fn moments(&self, pattern: &Pattern, entries: &[Entries]) -> Moments {
        let basis = &self.basis_by_time;
        let mut weighted = Matrix::zeros(basis.nrows(), basis.ncols());
        let (mut squares, mut log_determinant) = (0.0, 0.0);
        for (at, &(now, lag)) in pattern.samples.iter().enumerate() {
            let (entry, (square, product)) = (entries[lag], pattern.products[at]);
            let mut add = |to, factor, from| {
                add_scaled(column_mut(&mut weighted, to), factor, column(basis, from));
            };
            add(now, entry.own, now);
            squares += entry.own * square;
            log_determinant += entry.log_variance;
            if at > 0 && self.model.serial.is_some() {
                let before = pattern.samples[at - 1].0;
                add(now, entry.between, before);
                add(before, entry.between, now);
                add(before, entry.previous, before);
                squares += 2.0 * entry.between * product;
                squares += entry.previous * pattern.products[at - 1].0;
            }
        }
        Moments {
            basis: &weighted * &self.model.basis,
            values: &weighted * &pattern.values,
            squares,
            log_determinant: pattern.weight * log_determinant,
        }
    }

    /// The work of one pass over `pattern`.
    pub fn pattern_work(&self, pattern: &Pattern) -> usize {
        let (times, columns) = self.model.basis.shape();
        times * columns * (columns + pattern.trials.len()) / 4 + self.model.n_fixed().pow(2)
    }
}

impl Pattern {
    fn new(model: &Model, trials: Vec<Trial>, place_of: &mut impl FnMut(f64) -> usize) -> Self {
        let first = column(&model.values, trials[0].index);
        let mut before = f64::NEG_INFINITY;
        let samples: Vec<(usize, usize)> = (0..first.len())
            .filter(|&time| !first[time].is_nan())
            .map(|time| {
                let lag = model.positions[time] - before;
                before = model.positions[time];
                (time, place_of(lag))
            })
            .collect();

        let mut values = Matrix::zeros(first.len(), trials.len());
        let mut products = vec![(0.0, 0.0); samples.len()];
        for (at, trial) in trials.iter().enumerate() {
            let (source, target) = (
                column(&model.values, trial.index),
                column_mut(&mut values, at),
            );
            let mut previous = 0.0;
            for (&(time, _), sums) in samples.iter().zip(&mut products) {
                let value = source[time];
                target[time] = value;
                sums.0 += trial.weight * value * value;
                sums.1 += trial.weight * value * previous;
                previous = value;
            }
        }

        let mut xx = Matrix::zeros(model.design.nrows(), model.design.nrows());
        let cells = trials
            .chunk_by(|a, b| a.participant == b.participant)
            .map(|own| {
                let indices = || own.iter().map(|trial| &trial.index);
                let x = model.design.select_columns(indices());
                let z = model.random_design.select_columns(indices());
                let cell = Cell {
                    participant: own[0].participant,
                    xx: &x * x.transpose(),
                    zx: &z * x.transpose(),
                    zz: &z * z.transpose(),
                };
                xx += &cell.xx * own[0].weight;
                cell
            })
            .collect();
        Self {
            samples,
            weight: trials.iter().map(|trial| trial.weight).sum(),
            trials,
            cells,
            xx,
            values,
            products,
        }
    }
}
