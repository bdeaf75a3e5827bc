"""The web app: server-rendered pages, and a gRPC client like any other."""
