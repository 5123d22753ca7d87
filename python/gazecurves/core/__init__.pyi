from .grids import functional_trapezoid_weights as functional_trapezoid_weights
from .messages import GazecurvesWarning as GazecurvesWarning
from .plots import plot_gaze_paths as plot_gaze_paths
from .plots import plot_time_courses as plot_time_courses
from .result import Result as Result
from .sets import IrregularTrajectorySet as IrregularTrajectorySet
from .sets import TrajectorySet as TrajectorySet
