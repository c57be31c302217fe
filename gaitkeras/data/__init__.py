"""Finding walks, converting them, and the records that they become."""
