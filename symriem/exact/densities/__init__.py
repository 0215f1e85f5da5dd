"""Certified densities at finite rank."""
