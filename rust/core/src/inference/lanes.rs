//! One number for each of several replicates. Lanes never mix, so the compiler vectorises these
//! loops, and every instruction set gives the same bits.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

pub const WIDTH: usize = 16;

#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Lanes(pub [f64; WIDTH]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; WIDTH]);

    /// Indexed loops, unlike `array::from_fn`, are sure to be inlined into the caller's SIMD code.
    #[inline(always)]
    pub fn each(value: impl Fn(usize) -> f64) -> Self {
        let mut lanes = Self::ZERO;
        for lane in 0..WIDTH {
            lanes.0[lane] = value(lane);
        }
        lanes
    }

    #[inline(always)]
    pub fn square(self) -> Self {
        self * self
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self::each(|lane| self.0[lane].sqrt())
    }

    /// `yes` where this is above `limit`, and `no` elsewhere, as for NaN.
    #[inline(always)]
    pub fn if_above(
        self,
        limit: impl Into<Self>,
        yes: impl Into<Self>,
        no: impl Into<Self>,
    ) -> Self {
        let (limit, yes, no): (Self, Self, Self) = (limit.into(), yes.into(), no.into());
        Self::each(|lane| {
            let (yes, no) = (yes.0[lane], no.0[lane]);
            if self.0[lane] > limit.0[lane] {
                yes
            } else {
                no
            }
        })
    }

    /// A running maximum that passes over NaN.
    #[inline(always)]
    pub fn raise_to(&mut self, other: Self) {
        *self = other.if_above(*self, other, *self);
    }
}

#[inline(always)]
pub fn dot(lanes: &[Lanes], factors: &[f64]) -> Lanes {
    let mut sum = Lanes::ZERO;
    for (&lanes, &factor) in lanes.iter().zip(factors) {
        sum += lanes * factor;
    }
    sum
}

impl From<f64> for Lanes {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self([value; WIDTH])
    }
}

macro_rules! lane_by_lane {
    ($($Trait:ident $method:ident),*) => {$(
        impl<T: Into<Lanes>> $Trait<T> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                let other = other.into();
                Self::each(|lane| self.0[lane].$method(other.0[lane]))
            }
        }
    )*};
}
lane_by_lane!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}
