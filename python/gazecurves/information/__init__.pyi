# ruff: noqa: E501
from .entropy import ConditionalTransferEntropyResult as ConditionalTransferEntropyResult
from .entropy import DiscreteTransferEntropyResult as DiscreteTransferEntropyResult
from .entropy import conditional_transfer_entropy as conditional_transfer_entropy
from .entropy import (
    conditional_transfer_entropy_local_frame as conditional_transfer_entropy_local_frame,
)
from .entropy import discrete_transfer_entropy as discrete_transfer_entropy
from .entropy import transfer_entropy_local_frame as transfer_entropy_local_frame
from .plots import (
    plot_conditional_transfer_entropy_circular_shift_test as plot_conditional_transfer_entropy_circular_shift_test,
)
from .plots import plot_transfer_entropy_sensitivity as plot_transfer_entropy_sensitivity
from .reports import (
    transfer_entropy_parameter_sensitivity_reporting_text as transfer_entropy_parameter_sensitivity_reporting_text,
)
from .sensitivity import TransferEntropySensitivityResult as TransferEntropySensitivityResult
from .sensitivity import (
    transfer_entropy_parameter_sensitivity as transfer_entropy_parameter_sensitivity,
)
from .shifts import (
    ConditionalTransferEntropyCircularShiftTestResult as ConditionalTransferEntropyCircularShiftTestResult,
)
from .shifts import TransferEntropyCircularShiftTestResult as TransferEntropyCircularShiftTestResult
from .shifts import (
    conditional_transfer_entropy_circular_shift_test as conditional_transfer_entropy_circular_shift_test,
)
from .shifts import transfer_entropy_circular_shift_test as transfer_entropy_circular_shift_test
