"""The published captioner: soft attention, an LSTM and a deep output layer (Xu et al., 2015).

It also reads the term head's probabilities, so that captions and search agree.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from scoti.models.version import END, MAX_WORDS, UNFAMILIAR

_WORD, _STATE, _ATTENTION = 128, 256, 64
_REGION_GRID = 7
_BEAMS = 4
# Not a ban, since "dark toned rocks on dark toned bedrock" can be right.
_REPEAT_COST = 4.0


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
        # Added to each word's log probability when decoding. The likeliest caption is too short.
        self.preference = nn.Buffer(torch.zeros(words))
        self.grid, self.region_grid = grid, _REGION_GRID
        self.end, self.unfamiliar, self.max_words = END, UNFAMILIAR, MAX_WORDS
        self.beams, self.repeat_cost, self.never = _BEAMS, _REPEAT_COST, -1e4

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

    def decode(
        self, regions: Tensor, probabilities: Tensor, naming: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The best caption's tokens [B, 20], and its attention [B, 20, P].

        `naming` says of each word whether it is part of a term.
        """
        tokens, looks = self._search(regions, probabilities, naming)
        square = looks.unflatten(2, [self.region_grid, self.region_grid])
        looks = functional.interpolate(square, size=[self.grid, self.grid], mode="bilinear")
        return tokens, functional.normalize(looks.flatten(2), p=1.0, dim=2)

    def _search(
        self, regions: Tensor, probabilities: Tensor, naming: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Beam search. Each image's beams lie in adjacent rows, the best first."""
        image, state = self._look(regions, probabilities)
        image = [part.repeat_interleave(self.beams, 0) for part in image]
        state = [part.repeat_interleave(self.beams, 0) for part in state]
        rows, words, device = state[0].shape[0], self.preference.shape[0], regions.device
        firsts = torch.arange(0, rows, self.beams, device=device)
        tokens = torch.full([rows, self.max_words], self.end, dtype=torch.long, device=device)
        looks = torch.zeros([rows, self.max_words, regions.shape[1]], device=device)
        # All beams start alike, so only one of them may grow.
        scores = torch.full([rows], self.never, device=device).index_fill(0, firsts, 0.0)
        only_end = torch.full([words], self.never, device=device)
        only_end[self.end] = 0.0
        word, ended = tokens[:, 0].clone(), torch.zeros([rows, 1], dtype=torch.bool, device=device)
        for position in range(self.max_words):
            logits, attention, state = self._step(word, image, state)
            gains = torch.log_softmax(logits, 1) + self.preference
            gains[:, self.unfamiliar] = self.never
            if position == 0:
                gains[:, self.end] = self.never
            else:
                gains = gains - self.repeat_cost * repeats(tokens[:, :position], naming)
            grown = scores.unsqueeze(1) + torch.where(ended, only_end, gains)
            best, places = grown.view(-1, self.beams * words).topk(self.beams)
            parents = (firsts.unsqueeze(1) + places // words).flatten()
            scores, word = best.flatten(), (places % words).flatten()
            ended = (word == self.end).unsqueeze(1)
            tokens, looks, state = tokens[parents], looks[parents], [s[parents] for s in state]
            tokens[:, position] = word
            looks[:, position] = attention[parents].masked_fill(ended, 0.0)
            if bool(ended.all()):
                break
        return tokens[firsts], looks[firsts]


def repeats(written: Tensor, naming: Tensor) -> Tensor:
    """[B, words]: the next words that would make each of the captions so far name a thing twice."""
    last = written[:, -1:]
    # "crater rim and crater" must not go on to "rim".
    earlier = (written[:, :-1] == last) & naming[last]
    twice = torch.zeros([written.shape[0], naming.shape[0]], device=written.device)
    again = (twice.scatter_add(1, written[:, 1:], earlier.float()) > 0) & naming
    if written.shape[1] < 3:
        return again
    # "sand with sand" must go on to a name, such as "ripples".
    return again | (earlier[:, -2:-1] & ~naming)
