"""The 90/10 split. It rests on an image's id alone, so an image never changes sides."""

import hashlib


def is_validation(image_id: str) -> bool:
    return int.from_bytes(hashlib.sha256(image_id.encode()).digest()[:8]) % 10 == 0
