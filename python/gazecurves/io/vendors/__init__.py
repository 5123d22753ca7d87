"""Each tracker's files, read into the draft of a recording."""
