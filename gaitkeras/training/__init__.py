"""What every fit shares: its folder, its checkpoint, its loop and its devices."""
