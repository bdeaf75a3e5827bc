"""People, their roles, passwords, sessions and API tokens."""
