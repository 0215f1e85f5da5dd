"""Ball arithmetic that knows nothing of geometry."""
