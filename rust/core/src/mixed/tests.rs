use pulp::Arch;

use super::optimiser::Objective;
use super::study::Study;
use super::*;
use crate::Job;

const TIMES: usize = 9;
const TRIALS: usize = 18;

fn noise(rng: &mut fastrand::Rng, rows: usize, columns: usize) -> Matrix {
    Matrix::from_fn(rows, columns, |_, _| rng.f64() - 0.5)
}

/// Every kind of effect, with gaps and uneven lags.
fn model(rng: &mut fastrand::Rng, reml: bool) -> Model {
    let gaps = |value: f64| if value > 0.35 { f64::NAN } else { value };
    Model {
        values: noise(rng, TIMES, TRIALS).map(gaps),
        design: noise(rng, 2, TRIALS),
        random_design: noise(rng, 2, TRIALS),
        participants: (0..TRIALS).map(|trial| trial % 6).collect(),
        basis: noise(rng, TIMES, 7),
        sizes: Sizes {
            fixed: 3,
            participant: 2,
            trial: 2,
        },
        positions: (0..TIMES).map(|t| (t as f64).powf(1.2)).collect(),
        serial: Some(Serial {
            typical_lag: 1.5,
            bounds: (0.0, 7.0),
        }),
        reml,
    }
}

fn parameters(rng: &mut fastrand::Rng) -> Parameters {
    Parameters {
        factors: [noise(rng, 4, 4) * 4.0, noise(rng, 2, 2) * 4.0],
        eta: 0.6,
    }
}

fn evaluate(study: &Study, parameters: Parameters) -> optimiser::Point {
    let job = Job::serial(Arch::new());
    let found = Objective::new(study, &mut job.meter()).at(parameters, f64::INFINITY);
    found.unwrap().unwrap()
}

#[test]
fn the_gradient_equals_finite_differences() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for reml in [false, true] {
        let model = model(rng, reml);
        let study = Study::new(&model, &[1.0, 0.0, 2.0, 1.0, 3.0, 1.0]);
        let (at, along) = (parameters(rng), parameters(rng));
        let slope = evaluate(&study, at.clone()).slope;
        let of_level =
            |k: usize| (&slope.levels[k].gradient * &at.factors[k] * 2.0).dot(&along.factors[k]);
        for (moved, expected) in [of_level(0), of_level(1), slope.eta].iter().enumerate() {
            let deviance = |step: f64| {
                let mut shifted = at.clone();
                match moved {
                    2 => shifted.eta += step,
                    k => shifted.factors[k] += &along.factors[k] * step,
                }
                evaluate(&study, shifted).deviance
            };
            let found = (deviance(1e-5) - deviance(-1e-5)) / 2e-5;
            assert!((found - expected).abs() < 1e-6, "{found} {expected}");
        }
    }
}

#[test]
fn a_count_of_two_is_two_copies_of_the_participant() {
    let rng = &mut fastrand::Rng::with_seed(2);
    let (mut model, at) = (model(rng, true), parameters(rng));
    let counted = Study::new(&model, &[2.0, 0.0, 1.0, 1.0, 1.0, 1.0]);
    let counted = evaluate(&counted, at.clone()).deviance;
    for table in [
        &mut model.values,
        &mut model.design,
        &mut model.random_design,
    ] {
        for trial in (0..TRIALS).step_by(6) {
            let first = table.column(trial).into_owned();
            table.set_column(trial + 1, &first);
        }
    }
    let copied = evaluate(&Study::new(&model, &[1.0; 6]), at).deviance;
    assert!((counted - copied).abs() < 1e-9);
}

#[test]
fn arrays_that_disagree_are_an_error() {
    let mut model = model(&mut fastrand::Rng::with_seed(3), true);
    model.positions.pop();
    assert!(model.centred(&Job::serial(Arch::new())).is_err());
}
