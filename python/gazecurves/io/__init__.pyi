from .frames import from_frame as from_frame
from .tables import read_table as read_table
