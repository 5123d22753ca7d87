# ruff: noqa: E501
from .gaussian.bands import FunctionalMixedEffectsBandResult as FunctionalMixedEffectsBandResult
from .gaussian.bands import (
    compare_functional_mixed_effects_bootstraps as compare_functional_mixed_effects_bootstraps,
)
from .gaussian.bands import (
    functional_mixed_effects_simultaneous_bands as functional_mixed_effects_simultaneous_bands,
)
from .gaussian.bootstrap import (
    FunctionalMixedEffectsBootstrapResult as FunctionalMixedEffectsBootstrapResult,
)
from .gaussian.bootstrap import (
    bootstrap_functional_mixed_effects_coefficients as bootstrap_functional_mixed_effects_coefficients,
)
from .gaussian.fit import (
    fit_functional_mixed_effects_regression as fit_functional_mixed_effects_regression,
)
from .gaussian.frames import (
    functional_mixed_effects_coefficient_frame as functional_mixed_effects_coefficient_frame,
)
from .gaussian.frames import (
    functional_mixed_effects_full_refit_audit_frame as functional_mixed_effects_full_refit_audit_frame,
)
from .gaussian.frames import (
    functional_mixed_effects_variance_bootstrap_frame as functional_mixed_effects_variance_bootstrap_frame,
)
from .gaussian.frames import (
    functional_mixed_effects_variance_decomposition as functional_mixed_effects_variance_decomposition,
)
from .gaussian.frames import functional_random_effect_frame as functional_random_effect_frame
from .gaussian.model_summary import (
    FunctionalMixedEffectsCovarianceSpecification as FunctionalMixedEffectsCovarianceSpecification,
)
from .gaussian.plots import plot_functional_random_effects as plot_functional_random_effects
from .gaussian.refit import (
    FunctionalMixedEffectsFullRefitBootstrapResult as FunctionalMixedEffectsFullRefitBootstrapResult,
)
from .gaussian.refit import (
    bootstrap_functional_mixed_effects_full_refit as bootstrap_functional_mixed_effects_full_refit,
)
from .gaussian.residuals import (
    FunctionalMixedEffectsResidualDiagnosticsResult as FunctionalMixedEffectsResidualDiagnosticsResult,
)
from .gaussian.residuals import (
    functional_mixed_effects_residual_diagnostics as functional_mixed_effects_residual_diagnostics,
)
from .gaussian.residuals import (
    functional_mixed_effects_whitened_residuals as functional_mixed_effects_whitened_residuals,
)
from .gaussian.result import FunctionalMixedEffectsResult as FunctionalMixedEffectsResult
from .gaussian.sensitivity import (
    FunctionalMixedEffectsCovarianceSensitivityResult as FunctionalMixedEffectsCovarianceSensitivityResult,
)
from .gaussian.sensitivity import (
    functional_mixed_effects_covariance_sensitivity as functional_mixed_effects_covariance_sensitivity,
)
from .gee.bootstrap import (
    GeneralizedFunctionOnScalarBandResult as GeneralizedFunctionOnScalarBandResult,
)
from .gee.bootstrap import (
    GeneralizedFunctionOnScalarBootstrapResult as GeneralizedFunctionOnScalarBootstrapResult,
)
from .gee.bootstrap import (
    bootstrap_generalized_function_on_scalar_coefficients as bootstrap_generalized_function_on_scalar_coefficients,
)
from .gee.bootstrap import (
    generalized_function_on_scalar_simultaneous_bands as generalized_function_on_scalar_simultaneous_bands,
)
from .gee.contrasts import (
    GeneralizedFunctionOnScalarMeanDifferenceResult as GeneralizedFunctionOnScalarMeanDifferenceResult,
)
from .gee.contrasts import (
    generalized_function_on_scalar_mean_difference_band as generalized_function_on_scalar_mean_difference_band,
)
from .gee.fit import (
    fit_generalized_function_on_scalar_regression as fit_generalized_function_on_scalar_regression,
)
from .gee.prediction_bands import (
    GeneralizedFunctionOnScalarPredictionBandResult as GeneralizedFunctionOnScalarPredictionBandResult,
)
from .gee.prediction_bands import (
    generalized_function_on_scalar_prediction_bands as generalized_function_on_scalar_prediction_bands,
)
from .gee.predictions import (
    GeneralizedFunctionOnScalarPredictionBootstrapResult as GeneralizedFunctionOnScalarPredictionBootstrapResult,
)
from .gee.predictions import (
    GeneralizedFunctionOnScalarPredictionResult as GeneralizedFunctionOnScalarPredictionResult,
)
from .gee.predictions import (
    bootstrap_generalized_function_on_scalar_predictions as bootstrap_generalized_function_on_scalar_predictions,
)
from .gee.predictions import (
    generalized_function_on_scalar_predict as generalized_function_on_scalar_predict,
)
from .gee.result import GeneralizedFunctionOnScalarResult as GeneralizedFunctionOnScalarResult
from .gee.result import (
    generalized_function_on_scalar_exposure_frame as generalized_function_on_scalar_exposure_frame,
)
