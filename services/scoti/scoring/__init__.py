"""Rankers, the search index and its upkeep."""
