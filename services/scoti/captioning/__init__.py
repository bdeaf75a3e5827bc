"""Runs a model version on pictures, in this process or on Triton."""
