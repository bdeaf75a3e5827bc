"""What every service shares: the server, channels, errors and the permission check."""
