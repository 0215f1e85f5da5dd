"""The one-cut saddle-point equation."""
