"""Training, metrics and model versions."""
