"""Words in the form in which they are compared."""

from scoti._scorer import tokenize

Key = tuple[str, ...]

_IRREGULAR = {
    "facies": "facies",
    "series": "series",
    "species": "species",
    "mars": "mars",
    "phobos": "phobos",
    "deimos": "deimos",
    "chaos": "chaos",
    "lens": "lens",
    "lenses": "lens",
    "gases": "gas",
    "matrices": "matrix",
    "vortices": "vortex",
}


def singular(word: str) -> str:
    """The singular of an English noun. Other words come back as they are, or near enough."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if len(word) <= 3 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes")) or (word.endswith("oes") and len(word) > 5):
        return word[:-2]
    return word[:-1]


def key_of(text: str) -> Key:
    """Equal for spellings that differ only in case, punctuation or number."""
    return tuple(singular(word) for word in tokenize(text))
