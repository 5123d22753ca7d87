//! One cell of each elastic recurrence, and the local cost that feeds it.
//!
//! Every sweep starts from a cost of 0 diagonally before the first cell and infinity elsewhere
//! outside the table, so borders need no rules of their own.

use std::marker::PhantomData;

use pulp::{Arch, Simd, WithSimd};

use super::{Elastic, Metric};
use crate::Result;

pub trait Rule {
    /// Whether cells hold squared distances, whose root is taken once at the end.
    const SQUARED: bool = false;
    /// Whether a path pays once for each row and once more for each column.
    const PAYS_BOTH_WAYS: bool = false;

    /// The value of a path from those of two parts.
    #[inline(always)]
    fn join<S: Simd>(simd: S, a: S::f64s, b: S::f64s) -> S::f64s {
        simd.add_f64s(a, b)
    }

    /// The distance, before any normalising, of a table that ends in `cell`.
    #[inline(always)]
    fn total(cell: f64) -> f64 {
        if Self::SQUARED { cell.sqrt() } else { cell }
    }

    #[inline(always)]
    fn cost_of<S: Simd>(simd: S, square: S::f64s) -> S::f64s {
        if Self::SQUARED {
            square
        } else {
            simd.sqrt_f64s(square)
        }
    }

    fn cell<S: Simd>(simd: S, cost: S::f64s, diagonal: S::f64s, side: S::f64s) -> S::f64s;
}

pub struct Symmetric1;
pub struct Symmetric2;
pub struct Frechet;

impl Rule for Symmetric1 {
    #[inline(always)]
    fn cell<S: Simd>(simd: S, cost: S::f64s, diagonal: S::f64s, side: S::f64s) -> S::f64s {
        simd.add_f64s(cost, simd.min_f64s(diagonal, side))
    }
}

impl Rule for Symmetric2 {
    const PAYS_BOTH_WAYS: bool = true;

    #[inline(always)]
    fn cell<S: Simd>(simd: S, cost: S::f64s, diagonal: S::f64s, side: S::f64s) -> S::f64s {
        let twice = simd.add_f64s(cost, cost);
        simd.min_f64s(simd.add_f64s(diagonal, twice), simd.add_f64s(side, cost))
    }
}

impl Rule for Frechet {
    const SQUARED: bool = true;

    #[inline(always)]
    fn join<S: Simd>(simd: S, a: S::f64s, b: S::f64s) -> S::f64s {
        simd.max_f64s(a, b)
    }

    #[inline(always)]
    fn cell<S: Simd>(simd: S, cost: S::f64s, diagonal: S::f64s, side: S::f64s) -> S::f64s {
        simd.max_f64s(cost, simd.min_f64s(diagonal, side))
    }
}

/// Work that is compiled for each rule and for each kind of [`Space`].
pub trait Kernel {
    fn run<S: Simd, R: Rule, const PLAIN: usize>(self, simd: S, space: Space<PLAIN>) -> Result<()>;
}

/// Runs the form of `kernel` that fits `elastic` and the instruction set.
pub fn dispatch(kernel: impl Kernel, elastic: Elastic, arch: Arch) -> Result<()> {
    fn under<R: Rule>(kernel: impl Kernel, weights: &[f64], arch: Arch) -> Result<()> {
        let rule = PhantomData::<R>;
        match weights {
            [1.0] => arch.dispatch(Form(kernel, Space::<1>(weights), rule)),
            [1.0, 1.0] => arch.dispatch(Form(kernel, Space::<2>(weights), rule)),
            _ => arch.dispatch(Form(kernel, Space::<0>(weights), rule)),
        }
    }
    match elastic.metric {
        Metric::Symmetric1 => under::<Symmetric1>(kernel, elastic.weights, arch),
        Metric::Symmetric2 | Metric::Symmetric2Normalized => {
            under::<Symmetric2>(kernel, elastic.weights, arch)
        }
        Metric::Frechet => under::<Frechet>(kernel, elastic.weights, arch),
    }
}

struct Form<'a, K, R, const PLAIN: usize>(K, Space<'a, PLAIN>, PhantomData<R>);

impl<K: Kernel, R: Rule, const PLAIN: usize> WithSimd for Form<'_, K, R, PLAIN> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Result<()> {
        self.0.run::<S, R, PLAIN>(simd, self.1)
    }
}

/// The weighted Euclidean space of the points. `PLAIN` dimensions of weight 1 are known when
/// compiling; with `PLAIN = 0` the weights decide. Both give the same bits.
#[derive(Clone, Copy)]
pub struct Space<'a, const PLAIN: usize>(pub &'a [f64]);

impl<const PLAIN: usize> Space<'_, PLAIN> {
    #[inline(always)]
    pub fn dims(self) -> usize {
        if PLAIN > 0 { PLAIN } else { self.0.len() }
    }

    /// The local cost of two points whose coordinate `d` differs by `difference(d)`.
    #[inline(always)]
    pub fn cost<S: Simd, R: Rule>(self, simd: S, difference: impl Fn(usize) -> S::f64s) -> S::f64s {
        if PLAIN == 1 && !R::SQUARED {
            return simd.abs_f64s(difference(0));
        }
        let mut sum = self.term(simd, 0, difference(0));
        for d in 1..self.dims() {
            sum = simd.add_f64s(sum, self.term(simd, d, difference(d)));
        }
        R::cost_of(simd, sum)
    }

    /// Sets each `cells[v]` to `cell(v, cost)`, where the two points' coordinates `d` are at `v`
    /// in the slices `coordinates(d)`.
    #[inline(always)]
    pub fn for_each_cost<'v, S: Simd, R: Rule>(
        self,
        simd: S,
        cells: &mut [S::f64s],
        coordinates: impl Fn(usize) -> (&'v [S::f64s], &'v [S::f64s]),
        cell: impl Fn(usize, S::f64s) -> S::f64s,
    ) {
        if PLAIN > 0 {
            let slices: [_; PLAIN] = std::array::from_fn(coordinates);
            for (v, out) in cells.iter_mut().enumerate() {
                let cost = self.cost::<S, R>(
                    simd,
                    #[inline(always)]
                    |d| simd.sub_f64s(slices[d].0[v], slices[d].1[v]),
                );
                *out = cell(v, cost);
            }
            return;
        }
        cells.fill(simd.splat_f64s(0.0));
        for d in 0..self.dims() {
            let (a, b) = coordinates(d);
            for ((sum, &a), &b) in cells.iter_mut().zip(a).zip(b) {
                *sum = simd.add_f64s(*sum, self.term(simd, d, simd.sub_f64s(a, b)));
            }
        }
        for (v, sum) in cells.iter_mut().enumerate() {
            *sum = cell(v, R::cost_of(simd, *sum));
        }
    }

    /// Weighs after subtracting: scaling the points first would blur near-equal curves.
    #[inline(always)]
    fn term<S: Simd>(self, simd: S, d: usize, difference: S::f64s) -> S::f64s {
        let square = simd.mul_f64s(difference, difference);
        if PLAIN > 0 {
            square
        } else {
            simd.mul_f64s(simd.splat_f64s(self.0[d]), square)
        }
    }
}
