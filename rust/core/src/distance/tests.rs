//! Every route to a distance against a full table, and SIMD against scalar, to the bit.

use fastrand::Rng;
use pulp::Arch;

use super::*;
use crate::{Error, Job};

const METRICS: [Metric; 4] = [
    Metric::Symmetric1,
    Metric::Symmetric2,
    Metric::Symmetric2Normalized,
    Metric::Frechet,
];
const WEIGHTS: [&[f64]; 4] = [&[1.0], &[1.0, 1.0], &[2.0, 0.5], &[1.0, 0.0, 3.0]];

fn jobs() -> [Job; 2] {
    [Arch::Scalar, Arch::new()].map(Job::serial)
}

fn full_table(elastic: Elastic, a: Curve, b: Curve) -> f64 {
    let mut table = vec![vec![f64::INFINITY; b.len + 1]; a.len + 1];
    table[0][0] = 0.0;
    for i in 0..a.len {
        for j in (0..b.len).filter(|j| j.abs_diff(i) <= elastic.radius) {
            let term = |d: usize| elastic.weights[d] * (a.point(i)[d] - b.point(j)[d]).powi(2);
            let cost = (0..a.dims).map(term).sum::<f64>().sqrt();
            let (diagonal, side) = (table[i][j], table[i][j + 1].min(table[i + 1][j]));
            table[i + 1][j + 1] = match elastic.metric {
                Metric::Symmetric1 => cost + diagonal.min(side),
                Metric::Frechet => cost.max(diagonal.min(side)),
                _ => (diagonal + 2.0 * cost).min(side + cost),
            };
        }
    }
    table[a.len][b.len] / elastic.divisor(a, b)
}

#[test]
fn elastic_distances_equal_the_full_table() {
    let mut rng = Rng::with_seed(1);
    for case in 0..400 {
        let weights = WEIGHTS[case / 4 % 4];
        let (count, shortest, spread) = (rng.usize(2..8), rng.usize(1..40), rng.usize(0..30));
        let radius = rng.bool().then(|| spread + rng.usize(0..3));
        let elastic = Elastic::new(METRICS[case % 4], weights, radius);
        let mut offsets = vec![0];
        for i in 0..count {
            offsets.push(offsets[i] + shortest + rng.usize(0..=spread));
        }
        let values: Vec<_> = (0..offsets[count] * weights.len())
            .map(|_| rng.f64())
            .collect();
        let points = Curve::new(&values, weights.len()).unwrap();
        let curves = Curves::new(points, &offsets).unwrap();
        let expected: Vec<_> = (0..count * count)
            .map(|at| full_table(elastic, curves.get(at / count), curves.get(at % count)))
            .collect();

        for job in jobs() {
            for pairs in [Pairs::Square(curves), Pairs::Cross(curves, curves)] {
                let mut out = vec![-1.0; count * count];
                let plan = ElasticMatrix::new(elastic, pairs).unwrap();
                plan.fill(&mut out, &job).unwrap();
                assert_eq!(out, expected, "case {case}");
            }
            let search = PathSearch::new(elastic, curves.get(0), curves.get(1)).unwrap();
            let total = search.run(&job).unwrap().total;
            let distance = total / elastic.divisor(curves.get(0), curves.get(1));
            assert_eq!(distance, expected[1], "case {case}");
        }
    }
}

#[test]
fn neighbors_are_the_least_of_the_matrix() {
    let mut rng = Rng::with_seed(3);
    for case in 0..320 {
        let weights = WEIGHTS[case / 4 % 4];
        let (count, shortest, spread) = (rng.usize(30..50), rng.usize(1..24), rng.usize(0..6));
        let radius = rng.bool().then(|| spread + rng.usize(0..3));
        let elastic = Elastic::new(METRICS[case % 4], weights, radius);
        let (mut offsets, mut values) = (vec![0], vec![]);
        for i in 0..count {
            let len = shortest + rng.usize(0..=spread);
            offsets.push(offsets[i] + len);
            // Levels with rare steps give tight bounds and many ties.
            let mut level = f64::from(rng.u8(0..6));
            for _ in 0..len {
                level += f64::from(rng.u8(0..16) / 15);
                values.extend(weights.iter().map(|_| 0.1 * level));
            }
        }
        let points = Curve::new(&values, weights.len()).unwrap();
        let (curves, k) = (Curves::new(points, &offsets).unwrap(), rng.usize(1..6));

        for pairs in [Pairs::Square(curves), Pairs::Cross(curves, curves)] {
            let mut matrix = vec![0.0; count * count];
            let plan = ElasticMatrix::new(elastic, pairs).unwrap();
            plan.fill(&mut matrix, &jobs()[1]).unwrap();
            let least = matrix.chunks(count).enumerate().flat_map(|(query, row)| {
                let mut others: Vec<_> = row.iter().copied().zip(0..).collect();
                others.retain(|other| pairs.is_cross() || other.1 != query as i64);
                others.sort_by(|a, b| a.partial_cmp(b).unwrap());
                others.into_iter().take(k)
            });
            let expected: Vec<_> = least.collect();
            for job in jobs() {
                let search = NeighborSearch::new(elastic, pairs, k).unwrap();
                assert_eq!(search.run(&job).unwrap(), expected, "case {case}");
            }
        }
    }
}

#[test]
fn l2_has_the_same_bits_on_every_instruction_set() {
    let mut rng = Rng::with_seed(2);
    for case in 0..200 {
        let (count, width) = (rng.usize(1..40), rng.usize(1..20));
        let loss = if case % 2 == 0 { 0.0 } else { 0.2 };
        let weights: Vec<_> = (0..width).map(|_| rng.f64()).collect();
        let values: Vec<_> = (0..count * width)
            .map(|_| {
                if rng.f64() < loss {
                    f64::NAN
                } else {
                    rng.f64()
                }
            })
            .collect();
        let [scalar, simd] = jobs().map(|job| {
            let mut out = vec![-1.0; count * count];
            let plan = L2Matrix::new(&weights, Pairs::Square(&values)).unwrap();
            plan.fill(&mut out, &job).unwrap();
            out
        });

        for (at, (&scalar, &simd)) in scalar.iter().zip(&simd).enumerate() {
            let difference = |k| values[at / count * width + k] - values[at % count * width + k];
            let shared = || (0..width).filter(|&k| !f64::is_nan(difference(k)));
            let square: f64 = shared().map(|k| weights[k] * difference(k).powi(2)).sum();
            let share = shared().map(|k| weights[k]).sum::<f64>() / weights.iter().sum::<f64>();
            if share == 0.0 {
                assert!(scalar.is_nan() && simd.is_nan(), "case {case}");
            } else {
                assert_eq!(scalar, simd, "case {case}");
                assert!(
                    (simd - (square / share).sqrt()).abs() < 1e-12,
                    "case {case}"
                );
            }
        }
    }
}

#[test]
fn inconsistent_input_is_an_error() {
    let is_refused = |result: crate::Result<()>| matches!(result, Err(Error::Input(_)));
    let points = Curve::new(&[0.0, 1.0, 2.0, 3.0], 1).unwrap();
    let pairs = Pairs::Square(Curves::new(points, &[0, 1, 4]).unwrap());
    let dtw = |weights, radius| Elastic::new(Metric::Symmetric1, weights, radius);

    assert!(is_refused(Curve::new(&[f64::NAN], 1).map(drop)));
    assert!(is_refused(Curves::new(points, &[0, 5]).map(drop)));
    assert!(is_refused(
        ElasticMatrix::new(dtw(&[1.0], Some(1)), pairs).map(drop)
    ));
    assert!(is_refused(
        ElasticMatrix::new(dtw(&[], None), pairs).map(drop)
    ));
    let plan = ElasticMatrix::new(dtw(&[1.0], None), pairs).unwrap();
    assert!(is_refused(plan.fill(&mut [0.0; 3], &jobs()[0])));
}
