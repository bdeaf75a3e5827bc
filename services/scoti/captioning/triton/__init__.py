"""Inference on NVIDIA Triton, and the model repository that it serves."""
