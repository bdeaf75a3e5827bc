import itertools

import pytest
import torch

from scoti.models.decoder import Decoder, repeats
from scoti.models.version import END

WORDS, LONGEST = (2, 3), 2


@torch.no_grad()
def score(decoder, regions, probabilities, caption):
    tokens = torch.tensor([caption])
    gains = decoder(regions, probabilities, tokens).log_softmax(2) + decoder.preference
    return gains[0].gather(1, tokens.T).sum()


@pytest.mark.parametrize("reward", [0.0, 2.0])
@torch.no_grad()
def test_with_a_beam_for_each_caption_it_finds_the_best_one(reward):
    torch.manual_seed(0)
    decoder = Decoder(words=4, terms=5, hidden=8, grid=7).eval()
    decoder.output.weight *= 10
    decoder.preference[list(WORDS)] = reward
    decoder.max_words, decoder.beams = LONGEST, 6
    regions, probabilities = 5 * torch.randn(24, 49, 8), torch.rand(24, 5)
    captions = list(itertools.product(WORDS, (END, *WORDS)))
    best = [
        max(captions, key=lambda caption: score(decoder, seen, likely, caption))
        for seen, likely in zip(regions.split(1), probabilities.split(1), strict=True)
    ]
    assert len(set(best)) > 1
    tokens, _ = decoder.decode(regions, probabilities, naming=torch.zeros(4, dtype=torch.bool))
    assert list(map(tuple, tokens.tolist())) == best


@pytest.mark.parametrize(
    ("so_far", "discouraged"),
    [
        ("crater rim and crater", {"rim"}),
        ("veins and veins", {"<end>", "and"}),
        ("sand and sand", {"<end>", "and"}),
        ("sand ripples and sand", {"ripples"}),
        ("sand and crater rim and", set()),
        ("sand and veins", set()),
        ("sand", set()),
    ],
)
def test_naming_a_thing_twice_is_discouraged(so_far, discouraged):
    words = ["<end>", "and", "crater", "rim", "sand", "ripples", "veins"]
    written = torch.tensor([[words.index(word) for word in so_far.split()]])
    [marks] = repeats(written, naming=torch.arange(len(words)) > 1)
    assert {word for word, marked in zip(words, marks, strict=True) if marked} == discouraged
