"""Making and checking reference tables."""
