"""The protocol runner, and the fits that it runs."""
