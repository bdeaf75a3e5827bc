"""Measures a model version against captions and relevance judgments."""
