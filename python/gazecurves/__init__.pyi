from .core.grids import functional_trapezoid_weights as functional_trapezoid_weights
from .core.messages import GazecurvesWarning as GazecurvesWarning
from .core.plots import plot_gaze_paths as plot_gaze_paths
from .core.plots import plot_time_courses as plot_time_courses
from .core.result import Result as Result
from .core.sets import IrregularTrajectorySet as IrregularTrajectorySet
from .core.sets import TrajectorySet as TrajectorySet
from .distance.pairs import DiscreteFrechetResult as DiscreteFrechetResult
from .distance.pairs import DynamicTimeWarpingResult as DynamicTimeWarpingResult
from .distance.pairs import discrete_frechet_distance as discrete_frechet_distance
from .distance.pairs import dynamic_time_warping_distance as dynamic_time_warping_distance
from .distance.pairs import functional_l2_distance as functional_l2_distance
from .distance.pairwise import (
    pairwise_discrete_frechet_distances as pairwise_discrete_frechet_distances,
)
from .distance.pairwise import pairwise_distances as pairwise_distances
from .distance.pairwise import (
    pairwise_dynamic_time_warping_distances as pairwise_dynamic_time_warping_distances,
)
from .distance.pairwise import pairwise_functional_distances as pairwise_functional_distances
from .distance.plots import plot_alignment as plot_alignment
from .distance.plots import plot_distance_matrix as plot_distance_matrix
from .distance.plots import plot_distance_sensitivity as plot_distance_sensitivity
from .distance.sensitivity import (
    TrajectoryDistanceSensitivityResult as TrajectoryDistanceSensitivityResult,
)
from .distance.sensitivity import (
    trajectory_distance_comparison_frame as trajectory_distance_comparison_frame,
)
from .distance.sensitivity import (
    trajectory_distance_neighbor_frame as trajectory_distance_neighbor_frame,
)
from .distance.sensitivity import trajectory_distance_sensitivity as trajectory_distance_sensitivity
from .fpca.dense import FPCAResult as FPCAResult
from .fpca.dense import component_trajectories as component_trajectories
from .fpca.dense import fit_fpca as fit_fpca
from .fpca.dense import fit_mfpca as fit_mfpca
from .fpca.dense import reconstruct_fpca as reconstruct_fpca
from .fpca.dense import transform_fpca as transform_fpca
from .fpca.plots import plot_fpca_modes as plot_fpca_modes
from .fpca.plots import plot_fpca_scores as plot_fpca_scores
from .fpca.plots import plot_fpca_scree as plot_fpca_scree
from .io.frames import from_frame as from_frame
from .io.tables import read_table as read_table
from .preprocess.resampling import resample as resample
from .simulate.visual_world import simulate_visual_world as simulate_visual_world

__version__: str
