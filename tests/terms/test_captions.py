import pytest

from scoti.terms.captions import caption_terms, corrections


@pytest.mark.parametrize(
    ("caption", "named"),
    [
        ("Sand ripples.", {"sand ripples", "sand"}),
        ("laminated outcrop with concretions", {"layered", "outcrop", "rock", "nodules"}),
        ("wheel tracks", {"wheel tracks"}),
        ("rover wheel joint", {"rover wheel joint", "rover wheel", "rover parts"}),
        ("distant view of hills", {"distant view", "distant", "hills"}),
        ("distant hills", {"distant", "hills"}),
        ("mudstone", {"mudstone", "sedimentary", "rock"}),
        ("3 spherules and a spherule", {"spherule"}),
        ("gullies and lenses", {"gully", "lens"}),
        ('sand -pebbles- ("veins")', {"sand", "pebbles", "veins"}),
    ],
)
def test_a_caption_names_its_terms_and_what_they_imply(glossary, caption, named):
    assert caption_terms(caption, glossary) == (named, set())


@pytest.mark.parametrize(
    ("caption", "named", "denied"),
    [
        ("regolith with no veins", {"regolith"}, {"veins"}),
        ("regolith, veins absent", {"regolith"}, {"veins"}),
        ("regolith (no veins) with hills", {"regolith", "hills"}, {"veins"}),
        ("regolith, no visible veins or nodules", {"regolith"}, {"veins", "nodules"}),
        ("regolith without veins and nodules", {"regolith"}, {"veins", "nodules"}),
        ("regolith without veins and distant hills", {"regolith", "distant", "hills"}, {"veins"}),
        ("regolith. No veins. Nodules", {"regolith", "nodules"}, {"veins"}),
        ("regolith with no dark toned boulders", {"regolith"}, {"boulders"}),
        ("regolith, no veins observed", {"regolith"}, {"veins"}),
        ("regolith, no veins, dusty", {"regolith", "dusty"}, {"veins"}),
        ("regolith, no veins, nodules and grains", {"regolith"}, {"veins", "nodules", "grains"}),
        ("regolith - no veins - hills", {"regolith", "hills"}, {"veins"}),
        ("regolith with no veins just nodules", {"regolith", "nodules"}, {"veins"}),
        ("veins and nodules are absent", set(), {"veins", "nodules"}),
        ("dusty vein-free regolith", {"dusty", "regolith"}, {"veins"}),
        ("unveined regolith", {"regolith"}, {"veins"}),
        ("regolith with free standing hills", {"regolith", "standing", "hills"}, set()),
        ("not only veins but also nodules", {"veins", "nodules"}, set()),
        ("sand with no dunes", {"sand"}, {"sand dunes"}),
        ("no sand", set(), {"sand", "sand ripples", "megaripples", "sand dunes"}),
        ("regolith with veins and hills with no veins", {"regolith", "veins", "hills"}, set()),
    ],
)
def test_a_denied_term_is_not_named(glossary, caption, named, denied):
    assert caption_terms(caption, glossary) == (named, denied)


def test_a_taught_term_of_several_words_is_one_term(glossary):
    said = caption_terms("hills with desert varnish", glossary, {"desert varnish"})
    assert said.named == {"hills", "desert varnish"}


def test_a_term_taken_out_of_the_models_caption_gets_zero(glossary):
    settled = corrections("sand with spherules", "sand ripples with veins", glossary)
    assert settled == {"sand": 1, "spherule": 1, "sand ripples": 0, "veins": 0}


def test_a_term_put_in_other_words_is_not_taken_out(glossary):
    assert corrections("concretions", "nodules", glossary) == {"nodules": 1}


def test_a_caption_written_without_the_models_settles_only_what_it_says(glossary):
    assert corrections("hills with no veins", "", glossary) == {"hills": 1, "veins": 0}
