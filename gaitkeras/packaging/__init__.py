"""Making the encoders that come with gaitkeras, from CASIA-B and simulated people to their folders."""
