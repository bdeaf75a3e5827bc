"""A fingerprint that a picture keeps when it is shifted, and shares with no other scene.

An embedding cannot tell a second frame of one rock from a first frame of a like rock. The fine
ups and downs of the Fourier amplitudes can: they follow from where things lie relative to each
other, and a shift changes only the phases.
"""

import numpy as np
from PIL import Image

_SIDE = 64
# In cycles across the picture. Higher ones move too far when a copy is also cropped.
_HIGHEST = 16
_WINDOW = np.outer(*[np.hanning(_SIDE + 2)[1:-1]] * 2)


def speckle_of(image: Image.Image) -> bytes:
    """512 bits: whether each frequency is stronger than those around it."""
    grey = np.asarray(image.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR), float)
    spectrum = np.fft.fft2((grey - grey.mean()) * _WINDOW)
    strength = np.log(np.abs(spectrum) + 1e-3)
    around = np.mean([np.roll(strength, by, axis) for by in (2, -2) for axis in (0, 1)], axis=0)
    # The other half of the spectrum mirrors this one.
    peaks = np.roll(strength > around, _HIGHEST, axis=0)[: 2 * _HIGHEST, 1 : 1 + _HIGHEST]
    return np.packbits(peaks).tobytes()
