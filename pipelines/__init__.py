"""Entry points for the jobs that write data."""
