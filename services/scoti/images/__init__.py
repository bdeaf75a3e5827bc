"""Finding, decoding and describing the image files that missions produce."""
