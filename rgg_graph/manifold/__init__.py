"""What a fitted space is like: its curvature, density, volume and topology."""
