"""Image records, their stored files and the change feed."""
