import re
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from scoti.errors import BadInput
from scoti.terms.filters import LAST_SOL
from scoti.terms.glossary import load_glossary
from scoti.terms.query import parse_query

KNOWN = frozenset(
    {
        *("rock", "bedrock", "outcrop", "float rocks", "boulders", "conglomerate", "regolith"),
        *("pebbles", "sand", "sand ripples", "sand dunes", "veins", "nodules", "sedimentary"),
        *("layered", "cross bedded", "fractured", "dark toned", "light toned", "close view"),
        *("distant view", "distant", "hills", "wheel tracks", "rover wheel", "rover arm", "sun"),
    }
)


def parse(text, *more_terms):
    return parse_query(text, KNOWN.union(more_terms), load_glossary())


def notes_of(query):
    return {note.word: note.kind for note in query.notes}


@pytest.mark.parametrize(
    ("typed", "reading"),
    [
        ("Sedimentary BEDROCK, with Veins!", "sedimentary + bedrock + veins"),
        ("a vein in a float rock?", "veins + float rocks"),
        ("show me images of the sun", "sun"),
        ("dark-toned boulder", "dark toned + boulders"),
        ("sand\N{NO-BREAK SPACE}ripples", "sand ripples"),
        ("rover arm over bedrock", "rover arm + bedrock"),
        ("wheel tracks", "wheel tracks"),
        ("close view of rock", "close view + rock"),
        ("distant view", "distant view"),
        ("distant hills", "distant + hills"),
        ("bedrock & sand", "bedrock + sand"),
        ("conglomerate rocks", "conglomerate"),
        ("sand with sand ripples", "sand ripples"),
    ],
)
def test_words_are_read_as_people_type_them(typed, reading):
    assert parse(typed).reading == reading


@pytest.mark.parametrize(
    ("typed", "reading"),
    [
        ("bedrock without veins", "bedrock + not veins"),
        ("bedrock with no veins", "bedrock + not veins"),
        ("bedrock but not sand", "bedrock + not sand"),
        ("bedrock w/o veins", "bedrock + not veins"),
        ("bedrock -veins sand", "bedrock + sand + not veins"),
        ("bedrock \N{EN DASH}veins", "bedrock + not veins"),
        ('regolith -"wheel tracks"', "regolith + not wheel tracks"),
        ("regolith -wheel tracks", "regolith + not wheel tracks"),
        ("no veins bedrock", "bedrock + not veins"),
        ("vein-free bedrock", "bedrock + not veins"),
        ("non-layered bedrock", "bedrock + not layered"),
        ("bedrock not covered by sand", "bedrock + not sand"),
        ("neither sand nor pebbles", "not sand + not pebbles"),
        ("bedrock without veins or nodules", "bedrock + not veins + not nodules"),
        ("bedrock without veins and sand", "bedrock + not veins + not sand"),
        ("bedrock with no veins and sand", "bedrock + sand + not veins"),
        ("bedrock, no veins, nodules or sand", "bedrock + not veins + not nodules + not sand"),
        ("bedrock without (veins or sand)", "bedrock + not veins + not sand"),
        ("bedrock without veins on sand", "bedrock + sand + not veins"),
        ("sand without distant hills", "sand + not distant | sand + not hills"),
        ("bedrock - veins", "bedrock + veins"),
        ("anything but sand", "not sand"),
        ("sand instead of bedrock", "sand + not bedrock"),
        ("unlayered bedrock", "bedrock + not layered"),
        ("dark unfractured bedrock", "dark toned + bedrock + not fractured"),
        ("veinless bedrock", "bedrock + not veins"),
        ("not unlayered", "layered"),
        ("layered vein-free bedrock", "layered + bedrock + not veins"),
        ("bedrock, veins or nodules absent", "bedrock + not veins + not nodules"),
    ],
)
def test_negation_reaches_as_far_as_it_does_in_english(typed, reading):
    assert parse(typed).reading == reading


@pytest.mark.parametrize(
    ("typed", "reading"),
    [
        ("veins or sand dunes", "veins | sand dunes"),
        ("veins, nodules or sand", "veins | nodules | sand"),
        ("bedrock with veins or nodules", "bedrock + veins | bedrock + nodules"),
        ("bedrock with veins or sand", "bedrock + veins | bedrock + sand"),
        ("veins or nodules in bedrock", "veins + bedrock | nodules + bedrock"),
        ("layered or fractured bedrock", "layered + bedrock | fractured + bedrock"),
        ("sand dunes or layered outcrop", "sand dunes | layered + outcrop"),
        ("bedrock with veins or regolith with pebbles", "bedrock + veins | regolith + pebbles"),
        ("bedrock without veins or sand with pebbles", "bedrock + not veins | sand + pebbles"),
        ("(sand or bedrock) and veins", "sand + veins | bedrock + veins"),
        ("(sand and veins) or nodules", "sand + veins | nodules"),
        ("veins or (sand and pebbles)", "veins | sand + pebbles"),
        ("veins OR veins", "veins"),
        ("bedrock w/ veins/nodules", "bedrock + veins | bedrock + nodules"),
        ("sand and/or bedrock", "sand | bedrock"),
        ("veins or fractures in bedrock", "veins + bedrock | fractured + bedrock"),
        ("layered or veined bedrock", "layered + bedrock | veins + bedrock"),
        ("bedrock without veins; sand\nsun", "bedrock + not veins | sand | sun"),
    ],
)
def test_or_joins_two_things_or_two_whole_descriptions(typed, reading):
    assert parse(typed).reading == reading


def test_tasks_keep_their_own_words_for_bleu_and_get_a_captions_words_for_ties():
    query = parse(["Bedrock with concretions sol:5", "rover tracks without sand"])
    assert query.tasks == ("Bedrock with concretions", "rover tracks without sand")
    assert query.wordings == ("bedrock with nodules", "wheel tracks")


@pytest.mark.parametrize("typed", ['"Rocks on sand"', "“rocks on sand”", "«rocks on sand»"])
def test_a_quoted_phrase_filters_and_its_terms_still_count(typed):
    [clause] = parse(typed).clauses
    assert (clause.terms, clause.phrases) == (("rock", "sand"), ("rocks on sand",))


def test_a_quoted_word_is_looked_for_in_captions_though_no_model_knows_it():
    query = parse('"Gale; sol 5"')
    assert (query.reading, query.notes, query.sols) == ('"gale sol 5"', (), None)


def test_a_quote_or_bracket_that_is_never_closed_is_only_punctuation():
    assert parse('"bedrock (with veins').reading == "bedrock + veins"


@pytest.mark.parametrize(
    ("word", "term"),
    [
        ("concretions", "nodules"),
        ("laminations", "layered"),
        ("rover tracks", "wheel tracks"),
        ("crossbedded", "cross bedded"),
    ],
)
def test_a_synonym_stands_for_its_term_even_when_negated(word, term):
    assert parse(word).reading == term
    assert parse(f"sand without {word}").reading == f"sand + not {term}"
    assert notes_of(parse(word)) == {word: "synonym"}


def test_a_word_that_no_model_knows_is_broadened_and_the_search_says_so():
    query = parse("mudstone with veins")
    assert query.reading == "sedimentary + rock + veins"
    assert notes_of(query) == {"mudstone": "broadened"}


@pytest.mark.parametrize("negated", ["-mudstone", "without dark mudstone", 'no "mudstone"'])
def test_a_negated_word_is_never_broadened(negated):
    query = parse(f"sand {negated}")
    assert query.reading == "sand"
    assert notes_of(query) == {"mudstone": "not broadened"}


@pytest.mark.parametrize(
    ("typed", "reading"),
    [
        ("mudstone", "mudstone | sedimentary + rock"),
        ("white veins", "white + veins | light toned + veins"),
        ("sand without mudstone", "sand + not mudstone"),
        ('"mudstone"', 'mudstone + "mudstone"'),
        ("spherules", "spherule"),
        ("cobbles", "float rocks"),
        ("penny", "penny"),
        ("spherules on sand", "spherule + sand | sand"),
        ("spherules -sand", "spherule + not sand"),
        ("bedrock with spherules or veins", "bedrock + spherule | bedrock + veins"),
        ("mahli veins", "veins"),
    ],
)
def test_a_word_that_only_a_caption_has_used_still_finds_what_it_found_before(typed, reading):
    barely = {"mudstone", "white", "spherule", "mahli", "penny"}
    assert parse_query(typed, KNOWN | barely, load_glossary(), barely).reading == reading


def test_the_word_itself_weighs_more_than_what_it_is_broadened_to():
    query = parse_query("mudstone with veins", KNOWN | {"mudstone"}, load_glossary(), {"mudstone"})
    assert [clause.weight for clause in query.clauses] == [1, 0.9]
    assert notes_of(query) == {"mudstone": "broadened"}


@pytest.mark.parametrize(("typed", "reading"), [("dust devil", ""), ("wheel holes", "rover wheel")])
def test_a_name_of_two_words_is_not_taken_for_its_parts(typed, reading):
    assert parse(typed, "dusty", "drill hole").reading == reading


def test_a_learned_term_overrides_the_glossary():
    assert parse("mudstones", "mudstone").reading == "mudstone"
    assert parse("concretion", "concretions").reading == "concretions"


@pytest.mark.parametrize("typed", ["spherule", "Spherules"])
@pytest.mark.parametrize("term", ["spherule", "spherules"])
def test_a_new_term_is_found_in_the_singular_and_the_plural(typed, term):
    assert parse(typed, term).reading == term


def test_a_taught_term_may_have_several_words_and_joining_words_among_them():
    query = parse("rock with salt and pepper textures", "salt and pepper texture")
    assert query.reading == "rock + salt and pepper texture"


def test_an_unknown_word_is_named_with_near_terms():
    query = parse("bedrock with vains")
    assert query.reading == "bedrock"
    [note] = query.notes
    assert (note.kind, note.word, note.suggestions[0]) == ("unknown", "vains", "veins")


def test_suggestions_allow_for_the_plural_and_leave_out_chance_likenesses():
    assert "veins" in parse("vien").notes[0].suggestions
    assert parse("gale").notes[0].suggestions == ()


@pytest.mark.parametrize("typed", ["xyzzy", "-xyzzy", "xyzzy camera:mahli", "the", "without"])
def test_a_query_with_no_usable_word_matches_nothing_and_says_why(typed):
    query = parse(typed)
    assert query.clauses == ()
    assert list(notes_of(query).values()) == ["unknown"]


def test_an_unknown_alternative_does_not_match_everything():
    assert parse("xyzzy or veins").reading == "veins"


def test_a_place_in_the_frame_is_not_dropped_in_silence():
    assert notes_of(parse("boulders to the left")) == {"to the left": "place"}


def test_a_query_that_contradicts_itself_says_so():
    query = parse("sand ripples without sand")
    assert (query.clauses, notes_of(query)) == ((), {"sand": "contradiction"})


@pytest.mark.parametrize(
    ("typed", "sols"),
    [
        ("sol:100", (100, 100)),
        ("Sol 0100", (100, 100)),
        ("on sol100", (100, 100)),
        ("sol:100-200", (100, 200)),
        ("sol=200..100", (100, 200)),
        ("from sols 100 to 200.", (100, 200)),
        ("from sol 100 to sol 200", (100, 200)),
        ("sol 100 \N{EN DASH} 200", (100, 200)),
        ("sols 1,000-1,200", (1000, 1200)),
        ("between sols 100 and 200", (100, 200)),
        ("sol:100..", (100, LAST_SOL)),
        ("sol:..200", (0, 200)),
        ("up to sol 200", (0, 200)),
        ("sol 100 through sol 200", (100, 200)),
        ("sol>100", (101, LAST_SOL)),
        ("after sol 100 before sol 200", (101, 199)),
    ],
)
def test_sols_are_given_in_many_ways(typed, sols):
    query = parse(f"veins {typed}")
    assert (query.reading, query.sols, query.notes) == ("veins", sols, ())


def test_filters_take_lists_and_quoted_names():
    query = parse('Mission:MSL,MER veins camera: "Mast Left" camera=mahli')
    assert (query.missions, query.cameras) == (("msl", "mer"), ("mast left", "mahli"))
    assert query.tasks == ("veins",)


def test_a_missions_or_cameras_name_is_a_filter_by_itself_unless_it_was_learned():
    query = parse("Curiosity navcam images of sand")
    assert (query.reading, query.missions, query.cameras) == ("sand", ("curiosity",), ("navcam",))
    assert notes_of(query) == {"curiosity": "filter", "navcam": "filter"}
    assert load_glossary().names_of("mission", "Curiosity") == ("Curiosity", "msl")
    assert load_glossary().names_of("camera", "Mastcam-Z") == ("Mastcam-Z", "mcz")
    assert parse("Mastcam-Z boulders").cameras == ("mastcamz",)
    assert parse("Mars 2020 boulders").missions == ("mars2020",)
    assert parse("mahli", "mahli").reading == "mahli"


def test_filters_alone_match_every_image_that_passes_them():
    assert parse("images from sol 100").reading == "any image"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (" ?! ", "no words"),
        ("veins sol:soon", "not a sol"),
        ("veins sol:1.5", "not a sol"),
        ("veins sol:100,200", "not a sol"),
        ("veins sol:" + "9" * 30, "not a sol"),
        ("veins sol:1 sol:2", "No sol meets"),
        ("veins camera:", "names nothing"),
        ("veins -camera:mahli", "cannot be negated"),
        ("veins " * 400, "limit is 2,000"),
        ("(" * 1000 + "veins", "brackets"),
        (
            " ".join(f"({a} or {b})" for a, b in zip(*[iter(sorted(KNOWN))] * 2, strict=False)),
            "256",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_query_that_cannot_be_read_is_refused_with_the_cause(typed, cause):
    with pytest.raises(BadInput, match=cause):
        parse(typed)


PIECES = [
    *sorted(KNOWN),
    *("and", "or", "no", "not", "nor", "without", "with", "free", "the", "mudstone", "xyzzy"),
    *("sol", "sol:", "camera:", "after", "between", "to", "7", "..", "in foreground", "navcam"),
    *("unlayered", "absent"),
    *'-()",;:\n“”|&<>/',
]
TYPED = st.lists(
    st.tuples(st.sampled_from(PIECES) | st.text(max_size=3), st.sampled_from([" ", " ", ""])),
    max_size=25,
).map(lambda parts: "".join(piece + gap for piece, gap in parts))


@settings(max_examples=400)
@given(TYPED)
@example("veins \ud800 \0")
@example("sol:\N{ARABIC-INDIC DIGIT THREE}")
@example('free "" () or or')
def test_any_text_is_read_as_known_terms_or_refused(text):
    try:
        query = parse(text)
    except BadInput:
        return
    assert set(query.terms) <= KNOWN
    assert all(not set(clause.terms) & set(clause.negated) for clause in query.clauses)
    assert query.clauses or query.notes


ATOMS = ["veins", "sand", "hills", "sun"]
FORMULAS = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: (
        st.builds("(not {})".format, inner)
        | st.builds("({} {} {})".format, inner, st.sampled_from(["and", "or"]), inner)
    ),
    max_leaves=5,
).filter(lambda formula: formula.count("(") <= 8)


@given(FORMULAS, st.sets(st.sampled_from(ATOMS)))
def test_a_fully_bracketed_query_means_what_python_takes_it_to_mean(formula, present):
    holds = any(
        present.issuperset(clause.terms) and present.isdisjoint(clause.negated)
        for clause in parse(formula).clauses
    )
    assert holds == eval(formula, {atom: atom in present for atom in ATOMS})


def test_the_manuals_examples_are_read_as_it_says():
    manual = (Path(__file__).parents[2] / "docs" / "queries.md").read_text(encoding="utf-8")
    examples = re.findall(r"\| `([^`]+)` \| `([^`]+)` \|$", manual, re.MULTILINE)
    assert len(examples) >= 14
    for typed, reading in examples:
        assert parse(typed).reading == reading.replace("\\|", "|")
