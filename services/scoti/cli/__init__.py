"""The `scoti` command: a gRPC client like any other."""
