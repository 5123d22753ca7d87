from .motion import heading_function as heading_function
from .motion import signed_curvature_function as signed_curvature_function
from .motion import speed_function as speed_function
from .motion import turning_rate_function as turning_rate_function
from .tortuosity import trajectory_tortuosity as trajectory_tortuosity
