"""The published captioner: soft attention, an LSTM and a deep output layer (Xu et al., 2015).

It also reads the term head's probabilities, so that captions and search agree.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from scoti.models.version import END, MAX_WORDS, UNFAMILIAR

_WORD, _STATE, _ATTENTION = 128, 256, 64
_REGION_GRID = 7


class Decoder(nn.Module):
    def __init__(self, words: int, terms: int, hidden: int, grid: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(words, _WORD)
        self.read_terms = nn.Linear(terms, _WORD)
        self.region = nn.Linear(hidden, _WORD)
        self.begin = nn.Linear(2 * _WORD, 2 * _STATE)
        self.key = nn.Linear(_WORD, _ATTENTION)
        self.query = nn.Linear(_STATE, _ATTENTION)
        self.score = nn.Linear(_ATTENTION, 1, bias=False)
        self.lstm = nn.LSTMCell(3 * _WORD, _STATE)
        self.deep = nn.Linear(3 * _WORD + _STATE, _STATE)
        self.output = nn.Linear(_STATE, words)
        self.dropout = nn.Dropout(0.3)
        # Added to the words' logits when decoding. Greedy decoding would otherwise stop too soon.
        self.preference = nn.Buffer(torch.zeros(words))
        self.grid, self.region_grid = grid, _REGION_GRID
        self.end, self.unfamiliar, self.max_words = END, UNFAMILIAR, MAX_WORDS

    def regions(self, patches: Tensor) -> Tensor:
        """Pools [B, P, H] patches to a coarser grid, which makes each step several times faster."""
        square = patches.transpose(1, 2).unflatten(2, [self.grid, self.grid])
        return functional.adaptive_avg_pool2d(square, self.region_grid).flatten(2).transpose(1, 2)

    def _look(self, regions: Tensor, probabilities: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        """Gives what every step reads of the image, and the LSTM's first state."""
        values = torch.tanh(self.region(self.dropout(regions.float())))
        terms = self.read_terms(4 * probabilities)
        state = torch.tanh(self.begin(torch.cat([values.mean(1), terms], 1))).chunk(2, 1)
        return [self.key(values), values, terms], [state[0], state[1]]

    def _step(
        self, word: Tensor, image: list[Tensor], state: list[Tensor]
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        keys, values, terms = image
        energy = self.score(torch.tanh(keys + self.query(state[0]).unsqueeze(1)))
        attention = torch.softmax(energy.transpose(1, 2), 2)
        seen = torch.cat([self.embed(word), (attention @ values).squeeze(1), terms], 1)
        hidden, cell = self.lstm(seen, (state[0], state[1]))
        deep = torch.tanh(self.deep(torch.cat([seen, self.dropout(hidden)], 1)))
        return self.output(self.dropout(deep)), attention.squeeze(1), [hidden, cell]

    def forward(self, regions: Tensor, probabilities: Tensor, tokens: Tensor) -> Tensor:
        """The logits [B, L, words] of each of `tokens`, given the true ones before it."""
        image, state = self._look(regions, probabilities)
        word = torch.full_like(tokens[:, 0], self.end)
        logits = []
        for position in range(tokens.shape[1]):
            step, _, state = self._step(word, image, state)
            logits.append(step)
            word = tokens[:, position]
        return torch.stack(logits, 1)

    def decode(self, regions: Tensor, probabilities: Tensor) -> tuple[Tensor, Tensor]:
        """Greedy tokens [B, 20] and attention [B, 20, P]. Stops once every caption has ended."""
        image, state = self._look(regions, probabilities)
        count, device = regions.shape[0], regions.device
        tokens = torch.full([count, self.max_words], self.end, dtype=torch.long, device=device)
        looks = torch.zeros([count, self.max_words, regions.shape[1]], device=device)
        word = tokens[:, 0].clone()
        writing = torch.ones([count], dtype=torch.bool, device=device)
        for position in range(self.max_words):
            logits, attention, state = self._step(word, image, state)
            logits = logits + self.preference
            logits[:, self.unfamiliar] = -1e4
            if position == 0:
                logits[:, self.end] = -1e4
            word = logits.argmax(1).masked_fill(~writing, self.end)
            writing = word != self.end
            if not bool(writing.any()):
                break
            tokens[:, position] = word
            looks[:, position] = attention * writing.unsqueeze(1)
        square = looks.unflatten(2, [self.region_grid, self.region_grid])
        looks = functional.interpolate(square, size=[self.grid, self.grid], mode="bilinear")
        stutter = self._stutter(tokens)
        looks = looks.flatten(2).masked_fill(stutter.unsqueeze(2), 0.0)
        return tokens.masked_fill(stutter, self.end), functional.normalize(looks, p=1.0, dim=2)

    def _stutter(self, tokens: Tensor) -> Tensor:
        """Marks the last two words of a caption that ends like "veins and veins"."""
        length = (tokens != self.end).sum(1, keepdim=True)
        last, third_last = [tokens.gather(1, (length - back).clamp(min=0)) for back in (1, 3)]
        positions = torch.arange(self.max_words, device=tokens.device)
        return (length > 2) & (last == third_last) & (positions >= length - 2)
