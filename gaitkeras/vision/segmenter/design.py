"""What the two networks read and answer. Training and inference both follow this."""

# The mask network reads a crop of this many rows and columns around one person.
CROP_SHAPE = (160, 96)
# The rows that the person should fill in that crop.
CROP_PERSON_ROWS = 136
# Its masks have one value for this many pixels a side.
MASK_STRIDE = 2
# The proposal network answers for cells of this many pixels a side.
CELL = 8
# It finds people between these heights, in pixels. Taller ones are found in a smaller copy of the frame.
PROPOSED_ROWS = (22, 130)
# It gives a height as the logarithm of its ratio to this one.
TYPICAL_ROWS = 56
# Both networks need sides that this divides.
SIDE_MULTIPLE = 16
# The grey that stands for what lies outside the frame.
OUTSIDE = 114
