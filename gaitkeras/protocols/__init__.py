"""Who trains and who is tested, run from the data to a report."""
