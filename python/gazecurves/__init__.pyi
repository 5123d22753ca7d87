from .core import *
from .distance import *
from .fpca import *
from .io import *
from .preprocess import *
from .simulate import *

__version__: str
