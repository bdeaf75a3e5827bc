"""Drawn terrain, so that the demo and the tests need no mission data."""
