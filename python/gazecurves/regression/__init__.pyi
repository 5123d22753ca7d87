# ruff: noqa: E501
from .coefficient_bands import FunctionOnScalarBandResult as FunctionOnScalarBandResult
from .coefficient_bands import FunctionOnScalarBootstrapResult as FunctionOnScalarBootstrapResult
from .coefficient_bands import (
    bootstrap_function_on_scalar_coefficients as bootstrap_function_on_scalar_coefficients,
)
from .coefficient_bands import (
    function_on_scalar_coefficient_frame as function_on_scalar_coefficient_frame,
)
from .coefficient_bands import (
    function_on_scalar_simultaneous_bands as function_on_scalar_simultaneous_bands,
)
from .family_test import FPCAWildBootstrapFamilyTestResult as FPCAWildBootstrapFamilyTestResult
from .family_test import (
    FPCAWildBootstrapMonteCarloDiagnosticResult as FPCAWildBootstrapMonteCarloDiagnosticResult,
)
from .family_test import (
    fpca_wild_bootstrap_family_test_monte_carlo_diagnostics as fpca_wild_bootstrap_family_test_monte_carlo_diagnostics,
)
from .family_test import (
    fpca_wild_bootstrap_projection_family_test as fpca_wild_bootstrap_projection_family_test,
)
from .function_on_scalar import FunctionOnScalarResult as FunctionOnScalarResult
from .function_on_scalar import (
    fit_function_on_scalar_regression as fit_function_on_scalar_regression,
)
from .plots import plot_function_on_scalar_coefficients as plot_function_on_scalar_coefficients
from .projection import FPCAWildBootstrapProjectionResult as FPCAWildBootstrapProjectionResult
from .projection import FPCAWildBootstrapSimultaneousResult as FPCAWildBootstrapSimultaneousResult
from .projection import (
    fpca_wild_bootstrap_projection_simultaneous_interval as fpca_wild_bootstrap_projection_simultaneous_interval,
)
from .projection import wild_bootstrap_fpca_projection as wild_bootstrap_fpca_projection
from .scalar_on_function import FunctionalRegressionResult as FunctionalRegressionResult
from .scalar_on_function import (
    fit_scalar_on_function_regression as fit_scalar_on_function_regression,
)
