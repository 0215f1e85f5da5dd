"""The report that compares exact values with approximations."""
