"""The Pfaffian of a user's matrix."""
