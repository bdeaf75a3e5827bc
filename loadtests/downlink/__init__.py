"""The scripts behind the figures in docs/downlink.md."""
