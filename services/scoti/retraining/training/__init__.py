"""Trains a model version on cached encoder features."""
