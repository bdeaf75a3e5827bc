"""The query language. docs/queries.md describes it for users."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from scoti._scorer import tokenize
from scoti.errors import BadInput
from scoti.terms import notes
from scoti.terms.clauses import Alternatives, Clause, all_of, any_of, none_of
from scoti.terms.filters import take_filters
from scoti.terms.glossary import NEW_CATEGORY, Glossary
from scoti.terms.notes import Note
from scoti.terms.pieces import Kind, Lexicon, Piece, lexicon_of
from scoti.terms.text import MAX_QUERY_CHARACTERS, valid_text
from scoti.terms.things import Thing, describes, family, link_after_commas, query_things
from scoti.terms.words import key_of

# Puts an image whose caption says "mudstone" ahead of every other sedimentary rock.
_STAND_IN_WEIGHT = 0.9

_TASK = re.compile(r"""(?:["“”„«][^"“”„«»\n]*["“”»]|[^;\n])+""")


@dataclass(frozen=True)
class Query:
    """An image's score is that of its best clause. With no clause, nothing matches."""

    clauses: tuple[Clause, ...]
    tasks: tuple[str, ...]  # as typed, less the filters
    wordings: tuple[str, ...]  # the tasks as a caption would put them, less what is negated
    missions: tuple[str, ...]
    cameras: tuple[str, ...]
    sols: tuple[int, int] | None  # the first and the last
    notes: tuple[Note, ...]

    @property
    def terms(self) -> tuple[str, ...]:
        """Every term that the score depends on, negated or not."""
        return tuple(dict.fromkeys(t for c in self.clauses for t in c.terms + c.negated))

    @property
    def reading(self) -> str:
        """How the query was understood, for its author to check."""
        return " | ".join(map(str, self.clauses))


def parse_query(
    text: str | Sequence[str],
    known_terms: Collection[str],
    glossary: Glossary,
    barely_known: Collection[str] = (),
) -> Query:
    """Read one or several tasks. The clauses name only terms among `known_terms`.

    Most images have no probability for the known terms in `barely_known`, as when only a caption
    has used them. These are searched for, and broadened or left out too.
    """
    text = text if isinstance(text, str) else "\n".join(text)
    if len(text) > MAX_QUERY_CHARACTERS:
        raise BadInput(
            f"The query has {len(text):,} characters, and the limit is "
            f"{MAX_QUERY_CHARACTERS:,}. Shorten it."
        )
    reader = _Reader(lexicon_of(glossary, known_terms), barely_known)
    fields = {
        word: field
        for field, words in glossary.names.items()
        for word in words
        if not reader.has_learned(word)
    }
    rest, filters = take_filters(valid_text(text), fields)
    tasks = split_tasks(rest)
    filtered = bool(filters.missions or filters.cameras or filters.sols)
    if not tasks and not filtered:
        raise BadInput('The query has no words. Try "bedrock with veins".')

    described = [query_things(task, reader.lexicon) for task in tasks]
    clauses = reader.read(described)
    clauses = any_of([clauses, reader.without_rare_words(tasks, clauses)])
    if filtered and not any(described):
        clauses, tasks, described = [Clause()], [], []
    reader.note_idle_words(tasks, all_of_them=not clauses and not reader.notes)
    filter_notes = [notes.bare_filter(word, fields[word]) for word in filters.bare_words]
    if filtered and len(tasks) > 1:
        filter_notes.append(notes.shared_filters())
    return Query(
        clauses=tuple(clauses),
        tasks=tuple(tasks),
        wordings=tuple(" ".join(_wording(things)) for things in described),
        missions=filters.missions,
        cameras=filters.cameras,
        sols=filters.sols,
        notes=(*reader.notes.values(), *dict.fromkeys(filter_notes)),
    )


def split_tasks(text: str) -> list[str]:
    return [" ".join(task.split()) for task in _TASK.findall(text) if tokenize(task)]


class _Reader:
    def __init__(
        self, lexicon: Lexicon, barely_known: Collection[str], skips_rare_words: bool = False
    ) -> None:
        self.lexicon = lexicon
        self.notes: dict[tuple[str, str], Note] = {}
        self._barely_known = barely_known
        self._skips_rare_words = skips_rare_words
        # Barely known words that nothing broader can stand in for.
        self._rare_words: list[Piece] = []

    def read(self, described: list[list[Thing]]) -> Alternatives:
        return self.simplify(any_of(map(self.alternatives, described)))

    def without_rare_words(self, tasks: list[str], clauses: Alternatives) -> Alternatives:
        """One caption that says "large" must not hide every other image from "large boulders"."""
        if not self._rare_words:
            return []
        reader = _Reader(self.lexicon, self._barely_known, skips_rare_words=True)
        rest = reader.read([query_things(task, self.lexicon) for task in tasks])
        rest = [clause for clause in rest if clause.terms and clause not in clauses]
        for word in self._rare_words if rest else ():
            self._note(notes.also_left_out(word))
        return [replace(clause, weight=clause.weight * _STAND_IN_WEIGHT) for clause in rest]

    def has_learned(self, term: str) -> bool:
        return term in self.lexicon.known and term not in self._barely_known

    def alternatives(
        self, things: list[Thing], negated: bool = False, quoted: bool = False
    ) -> Alternatives:
        """Each description is a list of slots, and each slot has one or more ways to be met."""
        descriptions: list[list[Alternatives]] = [[]]
        for index, thing in enumerate(things):
            following = things[index + 1 :]
            if following and self._borrows_noun(thing, following[0]):
                thing.words.append(following[0].words[-1])
                thing.category = following[0].category
            met = self._thing(thing, negated, quoted)
            if not index or not _is_alternative(things[index:]):
                descriptions[-1].append(met)
            elif _fills_same_slot(things[index - 1], thing, following, self.lexicon):
                descriptions[-1][-1] = any_of([descriptions[-1][-1], met])
                thing.link = things[index - 1].link
            else:
                descriptions.append([met])
        return any_of(map(all_of, descriptions))

    def simplify(self, clauses: Alternatives) -> Alternatives:
        """Drop what cannot hold, and terms that would count twice: "rock" beside "bedrock"."""
        kept, clashes = [], set()
        for clause in clauses:
            implied = {other for t in clause.terms for other in self.lexicon.glossary.implied(t)}
            if clash := implied.union(clause.terms).intersection(clause.negated):
                clashes |= clash
                continue
            terms = tuple(term for term in clause.terms if term not in implied) or clause.terms
            kept.append(replace(clause, terms=terms))
        if clashes and not kept:
            self._note(notes.contradiction(min(clashes)))
        return any_of([kept])

    def note_idle_words(self, tasks: list[str], all_of_them: bool) -> None:
        for task in tasks:
            for piece in self.lexicon.pieces(task):
                if piece.kind is Kind.PLACE:
                    self._note(notes.place(piece))
                elif all_of_them and tokenize(piece.text):
                    self._note(notes.idle(piece))

    def _borrows_noun(self, thing: Thing, following: Thing) -> bool:
        """In "layered or fractured bedrock", it is the bedrock that is layered."""
        return (
            following.link is Kind.OR
            and len(following.words) > 1
            and describes(thing, self.lexicon)
            and not (thing.negator or following.negator or describes(following, self.lexicon))
            and self.lexicon.glossary.category(following.words[0].term) == thing.category
        )

    def _thing(self, thing: Thing, negated: bool, quoted: bool) -> Alternatives:
        negated = negated or bool(thing.negator)
        if thing.words:
            words = [self._word(word, negated, quoted) for word in thing.words]
            # With its noun unusable, "without dark mudstone" must not exclude all that is dark.
            nouns = [
                met
                for met, word in zip(words, thing.words, strict=True)
                if self.lexicon.glossary.category(word.term) not in self.lexicon.glossary.describing
            ]
            met = [] if negated and nouns and not any(nouns) else all_of(words)
        else:
            phrase = "" if negated else " ".join(tokenize(thing.quoted))
            met = self.alternatives(thing.inner, negated, quoted=bool(phrase))
            met = all_of([met, [Clause(phrases=(phrase,))] if phrase else []])
        return none_of(met) if thing.negator else met

    def _word(self, word: Piece, negated: bool, quoted: bool) -> Alternatives:
        broader = self._broader(word.term, frozenset())
        if word.term in self.lexicon.known:
            if not quoted and not set(key_of(word.text)) <= set(key_of(word.term)):
                self._note(notes.synonym(word))
            if self.has_learned(word.term) or negated or quoted:
                return [Clause(terms=(word.term,))]
            if not broader:
                self._rare_words.append(word)
                return [] if self._skips_rare_words else [Clause(terms=(word.term,))]
            self._note(notes.also_broadened(word, broader))
            return [Clause(terms=(word.term,)), Clause(terms=broader, weight=_STAND_IN_WEIGHT)]
        if quoted:
            # The phrase itself looks for this word in the captions.
            return []
        if not broader:
            if ("unknown", word.text) not in self.notes:
                self._note(notes.unknown(word, self.lexicon))
            return []
        self._note((notes.not_broadened if negated else notes.broadened)(word, broader))
        return [] if negated else [Clause(terms=broader)]

    def _broader(self, term: str, passed: frozenset[str]) -> tuple[str, ...]:
        """The nearest learned terms above this one."""
        if self.has_learned(term):
            return (term,)
        entry = self.lexicon.glossary.entries.get(term)
        if not entry or term in passed:
            return ()
        found = (t for above in entry.broader for t in self._broader(above, passed | {term}))
        return tuple(dict.fromkeys(found))

    def _note(self, note: Note) -> None:
        self.notes.setdefault((note.kind, note.word), note)


def _is_alternative(things: list[Thing]) -> bool:
    """Whether the first thing follows an "or", or a comma in a list that ends with one."""
    return link_after_commas(things) is Kind.OR


def _fills_same_slot(before: Thing, thing: Thing, following: list[Thing], lexicon: Lexicon) -> bool:
    """Whether an "or" is between two things, and not between two whole descriptions."""
    if before.inner and not before.quoted:
        return False
    if family(before, lexicon) == family(thing, lexicon) != NEW_CATEGORY:
        return True
    return before.link is Kind.JOIN and (not following or _is_alternative(following))


def _wording(things: list[Thing]) -> Iterator[str]:
    for thing in things:
        if not thing.negator:
            yield from tokenize(" ".join(thing.lead_in))
            yield from (word.term if word.kind is Kind.TERM else word.text for word in thing.words)
            yield from _wording(thing.inner)
