"""Chooses what a rover sends, and both ends of the link that it sends over."""
