import torch

from scoti.models.decoder import Decoder
from scoti.models.version import MAX_WORDS


def test_only_a_caption_that_ends_on_a_stutter_loses_words():
    captions = [[5, 6, 7, 8, 7], [7, 8, 7, 9], [7], [7, 7], [5, 6, 7]]
    tokens = torch.tensor([caption + [0] * (MAX_WORDS - len(caption)) for caption in captions])
    cut = Decoder(words=10, terms=1, hidden=1, grid=1)._stutter(tokens) & (tokens != 0)
    assert cut.nonzero().tolist() == [[0, 3], [0, 4]]
