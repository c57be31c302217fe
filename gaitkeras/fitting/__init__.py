"""What every kind of training shares: its folder, its checkpoint and its loop."""
