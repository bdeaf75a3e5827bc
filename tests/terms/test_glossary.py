import pytest

from scoti.errors import BadInput
from scoti.models.version import STARTER, ModelVersion
from scoti.terms.glossary import BUILT_IN, load_glossary
from scoti.terms.pieces import Kind, lexicon_of
from scoti.terms.query import parse_query

# Table II of Qiu et al., "SCOTI: Science Captioning of Terrain Images". It prints "solver" among
# the colours, which is taken as silver.
PUBLISHED_WORDS = """
regolith, bedrock, sedimentary, float rocks, veins, mountains, layers, sand dunes, layered,
crossbedded, outcrop, rock, mudstone, sand, planar, clasts, fractures, laminated, alteration halos,
surface, nodules, sandstone, nodular, laminations, strata, mesa, sand ripples, coarse, buttes,
fractured, conglomerate, knobby, crosscutting, pits, eolian, mounds, grains, dust, concretions,
cliff, ridged, ridges, conglomerate rocks, circular depression, pitted, gravelly, vesicles,
meteorite, swale, bleached zone, crystal molds, broken rock fragments, smooth, eroded, grained,
slope, pebbles, tilted blocks, rock fragment, sand particles, flat-lying, polygonal, crisscrossing,
rover, rover tracks, drill holes, blast marks, brushed, rover shadow, rover arm, dusty, scoop marks,
sun, rover wheels, landscape, sampling scoop, penny, blasted, for scale, dark, light, white, gray,
bright, blue-black, silver, red, black, and, with, on, facing, in background, imprinting, in,
in foreground, of, surrounded by, close, on top of, in front of, cut through by, at the top,
at the bottom, in the middle, over, revealing, covered by, to the left, to the right, lying,
contact between, capped by, composed of, through, at the base of, be, around, intersecting,
next to, filled with, between, embedded in, on the top-right, on the bottom-right
"""


def test_every_word_of_the_published_table_has_a_meaning(glossary):
    pieces = lexicon_of(glossary, ()).pieces(PUBLISHED_WORDS)
    assert [piece.text for piece in pieces if piece.kind is Kind.NEW] == []


def test_every_spelling_in_the_glossary_finds_its_term(glossary):
    known = frozenset(glossary.entries)
    for term, entry in glossary.entries.items():
        for spelling in (term, *entry.synonyms):
            assert parse_query(spelling, known, glossary).reading == term


def test_the_starter_model_spells_its_terms_as_the_glossary_does(glossary):
    assert set(ModelVersion.open(STARTER).terms) <= glossary.entries.keys()


def test_a_team_can_add_its_own_words(tmp_path, glossary):
    own = tmp_path / "ours.toml"
    added = '[terms.ice]\nFrost = { synonyms = ["Hoar-Frost"], broader = ["light toned"] }\n'
    own.write_text(BUILT_IN.read_text() + added, encoding="utf-8-sig", newline="\r\n")
    ours = load_glossary(own)
    assert parse_query("hoar frosts", {"frost"}, ours).reading == "frost"
    assert parse_query("hoar frost", {"light toned"}, ours).reading == "light toned"
    assert ours.category("frost") == "ice"
    assert ours.digest != glossary.digest


def test_terms_that_imply_each_other_do_not_loop(tmp_path):
    own = tmp_path / "ours.toml"
    own.write_text('[terms.x]\nice = { implies = ["frost"] }\nfrost = { implies = ["ice"] }')
    glossary = load_glossary(own)
    assert parse_query("ice frost", {"ice", "frost"}, glossary).reading == "ice + frost"
    assert parse_query("ice", (), glossary).clauses == ()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[terms.x]\nice = {", "Invalid"),
        ('[terms.x]\nice = "frost"', '"ice" must be a table'),
        ('[terms.x]\nice = { synonym = ["frost"] }', 'has the key "synonym"'),
        ('[terms.x]\nice = { synonyms = "frost" }', "synonyms must be a list"),
        ('[terms.x]\nice = { implies = ["cold"] }', '"cold", which is not a term'),
        ('[terms.x]\nice = { synonyms = ["frosts"] }\nfrost = {}', "stands for both"),
        ("[terms.x]\nice = {}\n[terms.y]\nIce = {}", "two categories"),
    ],
)
def test_a_wrong_glossary_is_refused_with_its_name_and_the_cause(tmp_path, text, cause):
    own = tmp_path / "ours.toml"
    own.write_text(text)
    with pytest.raises(BadInput, match=f"ours.toml: .*{cause}"):
        load_glossary(own)
