"""Certified quantities at finite rank."""
