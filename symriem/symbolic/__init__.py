"""Exact derivations with SymPy. Importing this package does not load SymPy."""
