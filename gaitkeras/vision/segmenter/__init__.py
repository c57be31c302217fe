"""The learned detector: a network that proposes people in a frame, and one that masks each of them."""
