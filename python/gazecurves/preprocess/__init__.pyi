from .resampling import resample as resample
