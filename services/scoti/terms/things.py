"""Groups pieces into the things that a text speaks of, and works out which are negated."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from scoti.errors import BadInput
from scoti.terms.glossary import NEW_CATEGORY
from scoti.terms.pieces import Kind, Lexicon, Piece

MAX_DEPTH = 8

_LINKS = (Kind.AND, Kind.OR, Kind.COMMA, Kind.JOIN, Kind.PLACE, Kind.STOP)
_NEGATORS = (Kind.WITHOUT, Kind.NO, Kind.NOT, Kind.MINUS)


@dataclass
class Thing:
    """A noun with the words that describe it, or else what a pair of brackets or quotes holds."""

    link: Kind | None
    negator: Kind | None
    lead_in: list[str]
    words: list[Piece] = field(default_factory=list)
    category: str = NEW_CATEGORY
    inner: list["Thing"] = field(default_factory=list)
    quoted: str = ""


def query_things(text: str, lexicon: Lexicon) -> list[Thing]:
    return _group(lexicon.pieces(text), lexicon, prose=False, depth=0)


def caption_things(text: str, lexicon: Lexicon) -> list[Thing]:
    return _group(_as_prose(text, lexicon), lexicon, prose=True, depth=0)


def _as_prose(text: str, lexicon: Lexicon) -> Iterator[Piece]:
    """In a caption, quotes, brackets and dashes are only punctuation."""
    for piece in lexicon.pieces(text):
        if piece.kind is Kind.QUOTE:
            yield from lexicon.words(piece.text)
        elif piece.kind in (Kind.OPEN, Kind.CLOSE, Kind.MINUS):
            yield Piece(Kind.STOP, piece.text)
        else:
            yield piece


def _group(pieces: Iterator[Piece], lexicon: Lexicon, prose: bool, depth: int) -> list[Thing]:
    if depth > MAX_DEPTH:
        raise BadInput(f"The query has brackets more than {MAX_DEPTH} deep. Use fewer.")
    things: list[Thing] = []
    coming = Thing(None, None, [])
    for piece in pieces:
        if piece.kind is Kind.CLOSE and depth:
            break
        if piece.kind in _LINKS:
            # Of ", or" and "or with", it is the "or" that counts.
            coming.link = Kind.OR if coming.link is Kind.OR else piece.kind
            coming.negator = None if piece.kind is Kind.STOP else coming.negator
            coming.lead_in.append(piece.text)
        elif piece.kind in _NEGATORS:
            coming.negator = piece.kind
        elif piece.kind is Kind.ABSENT and things:
            _deny_last_things(things, lexicon)
        elif piece.kind is Kind.FREE and things and things[-1].words and not coming.link:
            _deny_last_word(things, lexicon)
        elif piece.kind in (Kind.TERM, Kind.NEW):
            adjacent = things and not coming.link and not coming.negator
            if not (adjacent and _goes_on(things[-1], piece, lexicon, prose)):
                things.append(coming)
                coming = Thing(None, None, [])
            things[-1].words.append(piece)
            things[-1].category = lexicon.glossary.category(piece.term)
        elif piece.kind in (Kind.OPEN, Kind.QUOTE):
            quoted = piece.kind is Kind.QUOTE
            coming.quoted = piece.text if quoted else ""
            inside = lexicon.words(piece.text) if quoted else pieces
            coming.inner = _group(inside, lexicon, prose, depth + 1)
            things.append(coming)
            coming = Thing(None, None, [])
    _carry_negation(things, lexicon, prose)
    return things


def _deny_last_things(things: list[Thing], lexicon: Lexicon) -> None:
    """Lets "veins and nodules are absent" negate both."""
    first = len(things) - 1
    while first and things[first].link in (Kind.AND, Kind.OR):
        if family(things[first - 1], lexicon) != family(things[first], lexicon):
            break
        things[first].link = Kind.AND
        first -= 1
    for thing in things[first:]:
        thing.negator = Kind.MINUS


def _deny_last_word(things: list[Thing], lexicon: Lexicon) -> None:
    """In "layered vein-free bedrock" the layers are there."""
    last = things[-1]
    if len(last.words) > 1:
        things.append(Thing(None, None, [], [last.words.pop()], last.category))
        last.category = lexicon.glossary.category(last.words[-1].term)
    # "not unlayered" is layered.
    things[-1].negator = None if things[-1].negator else Kind.MINUS


def _goes_on(thing: Thing, piece: Piece, lexicon: Lexicon, prose: bool) -> bool:
    """Whether a word belongs to the thing just before it."""
    if not thing.words or thing.negator in (Kind.NOT, Kind.MINUS):
        return False
    # Queries are often bare keywords, in which "no veins bedrock" asks for bedrock.
    return prose or Kind.NEW in (piece.kind, thing.words[-1].kind) or describes(thing, lexicon)


def describes(thing: Thing, lexicon: Lexicon) -> bool:
    return thing.category in lexicon.glossary.describing


def _carry_negation(things: list[Thing], lexicon: Lexicon, prose: bool) -> None:
    """Let "without veins or nodules" negate both."""
    for index in range(1, len(things)):
        before, thing, rest = things[index - 1], things[index], things[index + 1 :]
        if thing.negator or before.negator in (None, Kind.MINUS):
            continue
        alike = family(before, lexicon) == family(thing, lexicon)
        if thing.link is Kind.OR:
            # In "bedrock without veins or sand with pebbles" a second description begins.
            carries = alike or not (rest and (rest[0].link is Kind.JOIN or rest[0].negator))
        elif thing.link is Kind.COMMA and link_after_commas(rest) is Kind.OR:
            carries = True
        elif prose and thing.link is Kind.COMMA and before.negator is not Kind.WITHOUT:
            # "bedrock, no veins, layered" is layered, but "no veins, layers and pits" is one list.
            carries = alike and link_after_commas(rest) is Kind.AND
        elif prose:
            # A caption's "and" also brings in the next subject: "without veins and distant hills".
            carries = alike and thing.link in (Kind.AND, Kind.COMMA)
        else:
            carries = before.negator is Kind.WITHOUT and thing.link in (None, Kind.AND, Kind.COMMA)
        if carries:
            thing.negator, thing.link = before.negator, Kind.AND


def link_after_commas(things: list[Thing]) -> Kind | None:
    return next((thing.link for thing in things if thing.link is not Kind.COMMA), None)


def family(thing: Thing, lexicon: Lexicon) -> str:
    # Layers and veins are both traits of a rock, though only one of them is an adjective.
    return "feature" if describes(thing, lexicon) else thing.category
