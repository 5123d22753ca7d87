//! Residual correlation `ρ^lag`, with `ρ = tanh η`. AR(1) has whole lags, the exponential any.
//!
//! The process is Markov, so its inverse covariance is tridiagonal in the observed samples, however
//! long the gaps. Variances are relative to the innovation over a typical step, which, unlike the
//! marginal variance, hardly moves with ρ.

#[derive(Clone, Copy)]
pub struct Serial {
    pub typical_lag: f64,
    /// The range of η.
    pub bounds: (f64, f64),
}

/// What one sample adds to the inverse covariance, given the one before it.
#[derive(Clone, Copy, Default)]
pub struct Entries {
    pub own: f64,
    pub between: f64,
    pub previous: f64,
    pub log_variance: f64,
}

#[derive(Clone, Copy)]
pub struct Link {
    pub value: Entries,
    /// The derivatives in η.
    pub slope: Entries,
    /// The expected second derivative of the deviance in η.
    pub curvature: f64,
}

impl Link {
    pub fn independent() -> Self {
        Self {
            value: Entries {
                own: 1.0,
                ..Entries::default()
            },
            slope: Entries::default(),
            curvature: 0.0,
        }
    }
}

impl Serial {
    pub fn start(&self) -> f64 {
        let rho = 0.3_f64.powf(1.0 / self.typical_lag);
        rho.atanh().clamp(self.bounds.0, self.bounds.1)
    }

    /// The marginal variance, for an innovation of variance 1.
    pub fn marginal_variance(&self, eta: f64) -> f64 {
        1.0 / Decay::over(self.typical_lag, eta).fresh
    }

    /// A trial's first sample has an infinite lag.
    pub fn link(&self, lag: f64, eta: f64) -> Link {
        let (step, typical) = (Decay::over(lag, eta), Decay::over(self.typical_lag, eta));
        let (rho, precision) = (step.rho, typical.fresh / step.fresh);
        let growth = step.log_fresh_slope() - typical.log_fresh_slope();
        Link {
            value: Entries {
                own: precision,
                between: -rho * precision,
                previous: rho * rho * precision,
                log_variance: -precision.ln(),
            },
            slope: Entries {
                own: -growth * precision,
                between: (rho * growth - step.rho_slope) * precision,
                previous: rho * (2.0 * step.rho_slope - rho * growth) * precision,
                log_variance: growth,
            },
            curvature: 2.0 * step.rho_slope.powi(2) / step.fresh + growth * growth,
        }
    }
}

struct Decay {
    rho: f64,
    rho_slope: f64,
    /// 1 − ρ², the share of the variance that is new.
    fresh: f64,
}

impl Decay {
    fn over(lag: f64, eta: f64) -> Self {
        let base = eta.tanh();
        let (rho, rho_slope) = if lag.is_finite() {
            let slope = lag * base.powf(lag - 1.0) / eta.cosh().powi(2);
            (base.powf(lag), slope)
        } else {
            (0.0, 0.0)
        };
        Self {
            rho,
            rho_slope,
            fresh: -(2.0 * lag * base.abs().ln()).exp_m1(),
        }
    }

    fn log_fresh_slope(&self) -> f64 {
        -2.0 * self.rho * self.rho_slope / self.fresh
    }
}
