//! The bits near a plot's main diagonal, made once for all the windows that overlap there.

use super::bits::{Rows, Shape};
use super::plane::Plot;
use crate::Result;
use crate::memory::filled;

pub struct Ribbon<'a> {
    plot: Plot<'a>,
    /// That of one window.
    shape: Shape,
    /// For each row, an empty word, and then its words from the main diagonal on.
    words: Vec<u64>,
    stride: usize,
}

impl<'a> Ribbon<'a> {
    /// `shape` is square, and longer than its Theiler window, which is that of `plot`.
    pub fn new(plot: Plot<'a>, shape: Shape) -> Result<Self> {
        let (whole, stride) = (plot.shape(), shape.words() + 3);
        let (mut words, mut read) = (filled(0, whole.rows * stride)?, filled(0, whole.words())?);
        for (row, kept) in words.chunks_exact_mut(stride).enumerate() {
            let end = whole.words().min((row + shape.columns) / 64 + 1);
            plot.read(row, &mut read[..end]);
            kept[1..][..end - row / 64].copy_from_slice(&read[row / 64..end]);
        }
        Ok(Self {
            plot,
            shape,
            words,
            stride,
        })
    }

    pub fn window(&self, start: usize) -> Window<'_> {
        Window {
            ribbon: self,
            start,
        }
    }
}

pub struct Window<'a> {
    ribbon: &'a Ribbon<'a>,
    start: usize,
}

impl Rows for Window<'_> {
    fn shape(&self) -> Shape {
        self.ribbon.shape
    }

    #[inline(always)]
    fn is_blank(&self, row: usize) -> bool {
        self.ribbon.plot.is_blank(self.start + row)
    }

    #[inline(always)]
    fn read(&self, row: usize, words: &mut [u64]) {
        let (ribbon, own_row) = (self.ribbon, self.start + row);
        let kept = &ribbon.words[own_row * ribbon.stride..][..ribbon.stride];
        for (at, word) in words.iter_mut().enumerate() {
            let place = (self.start / 64 + at + 1).checked_sub(own_row / 64);
            let pair = place.map_or(0, |at| {
                u128::from(kept[at + 1]) << 64 | u128::from(kept[at])
            });
            *word = (pair >> (self.start % 64)) as u64;
        }
        words[words.len() - 1] &= !(u64::MAX << (ribbon.shape.columns % 64));
    }
}
