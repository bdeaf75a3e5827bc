"""Scores of captions and rankings, one metric a file. Captions arrive as lists of words."""
