"""A round: from the archive's captions to a new version, and the choice to make it live."""
