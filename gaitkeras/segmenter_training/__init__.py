"""Training the two networks of `vision.segmenter`, from photographs to the packaged files."""
