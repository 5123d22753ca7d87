from .joint import JointRecurrenceResult as JointRecurrenceResult
from .joint import joint_recurrence_component_frame as joint_recurrence_component_frame
from .joint import joint_recurrence_matrix as joint_recurrence_matrix
from .matrices import RecurrenceResult as RecurrenceResult
from .matrices import cross_recurrence_matrix as cross_recurrence_matrix
from .matrices import recurrence_matrix as recurrence_matrix
from .means import RQAMeanBootstrapResult as RQAMeanBootstrapResult
from .means import bootstrap_rqa_metric_means as bootstrap_rqa_metric_means
from .means_over_time import WindowedRQAMeanBandResult as WindowedRQAMeanBandResult
from .means_over_time import windowed_rqa_functional_mean_band as windowed_rqa_functional_mean_band
from .means_plots import plot_rqa_metric_mean_bootstrap as plot_rqa_metric_mean_bootstrap
from .means_reports import (
    rqa_metric_mean_bootstrap_reporting_text as rqa_metric_mean_bootstrap_reporting_text,
)
from .metrics import RQAResult as RQAResult
from .metrics import cross_rqa_metrics as cross_rqa_metrics
from .metrics import joint_rqa_metrics as joint_rqa_metrics
from .metrics import rqa_metrics as rqa_metrics
from .network import RecurrenceNetworkResult as RecurrenceNetworkResult
from .network import recurrence_network as recurrence_network
from .network import recurrence_network_node_frame as recurrence_network_node_frame
from .network import recurrence_network_summary_frame as recurrence_network_summary_frame
from .plots import plot_recurrence as plot_recurrence
from .profiles import CrossRecurrenceProfileResult as CrossRecurrenceProfileResult
from .profiles import RecurrenceRadiusProfileResult as RecurrenceRadiusProfileResult
from .profiles import cross_recurrence_profile as cross_recurrence_profile
from .profiles import recurrence_radius_profile as recurrence_radius_profile
from .reports import (
    windowed_rqa_functional_reporting_text as windowed_rqa_functional_reporting_text,
)
from .reports import (
    windowed_rqa_sensitivity_reporting_text as windowed_rqa_sensitivity_reporting_text,
)
from .sensitivity import RQAParameterSensitivityResult as RQAParameterSensitivityResult
from .sensitivity import rqa_parameter_sensitivity as rqa_parameter_sensitivity
from .summary_plots import plot_windowed_rqa_sensitivity as plot_windowed_rqa_sensitivity
from .summary_plots import plot_windowed_rqa_trajectories as plot_windowed_rqa_trajectories
from .table import rqa_table as rqa_table
from .window_sensitivity import WindowedRQASensitivityResult as WindowedRQASensitivityResult
from .window_sensitivity import windowed_rqa_sensitivity as windowed_rqa_sensitivity
from .windows import WindowedRQAFunctionalResult as WindowedRQAFunctionalResult
from .windows import WindowedRQAResult as WindowedRQAResult
from .windows import windowed_rqa as windowed_rqa
from .windows import windowed_rqa_trajectory_set as windowed_rqa_trajectory_set
