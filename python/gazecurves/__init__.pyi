from .archive import *
from .contracts import *
from .core import *
from .distance import *
from .dynamics import *
from .embedding import *
from .fpca import *
from .geometry import *
from .inference import *
from .information import *
from .io import *
from .mixed import *
from .preprocess import *
from .recurrence import *
from .regression import *
from .report import *
from .simulate import *

__version__: str
