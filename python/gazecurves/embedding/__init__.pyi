from .delays import DelayEmbeddingResult as DelayEmbeddingResult
from .delays import delay_embed_trajectory as delay_embed_trajectory
