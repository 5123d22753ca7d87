//! The ends of a symmetric matrix's spectrum.

use nalgebra::{DMatrix, SymmetricTridiagonal};

const HALVINGS: usize = 60;

/// The smallest and the largest eigenvalue, by bisection on the tridiagonal form. Unlike the QR
/// iteration it takes a fixed number of steps.
pub(super) fn extreme_eigenvalues(matrix: &DMatrix<f64>) -> [f64; 2] {
    let (size, scale) = (matrix.nrows(), matrix.amax());
    if scale == 0.0 {
        return [0.0; 2];
    }
    let reduced = SymmetricTridiagonal::new(matrix / scale);
    let (diagonal, beside) = (reduced.diagonal(), reduced.off_diagonal());
    // As many eigenvalues lie below a shift as the shifted matrix has negative pivots (Sturm).
    let count_below = |shift: f64| {
        let mut pivot = diagonal[0] - shift;
        let mut count = usize::from(pivot < 0.0);
        for at in 1..size {
            let divisor = if pivot == 0.0 { f64::EPSILON } else { pivot };
            pivot = diagonal[at] - shift - beside[at - 1].powi(2) / divisor;
            count += usize::from(pivot < 0.0);
        }
        count
    };
    let radius = diagonal.amax() + 2.0 * beside.amax();
    [1, size].map(|rank| {
        let (mut low, mut high) = (-radius, radius);
        for _ in 0..HALVINGS {
            let middle = low.midpoint(high);
            if count_below(middle) >= rank {
                high = middle;
            } else {
                low = middle;
            }
        }
        scale * low.midpoint(high)
    })
}
