"""Measurements of retraining on the Curiosity images and their model-labelled captions."""
