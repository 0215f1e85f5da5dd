"""Verification reports, tables and plots."""
