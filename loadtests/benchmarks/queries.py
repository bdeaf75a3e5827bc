"""Queries of one to six terms, common and rare, with negation and filters."""

QUERIES = [
    "bedrock",
    "veins",
    "sand ripples",
    "layered outcrop",
    "bedrock without veins",
    "float rocks on regolith",
    "sedimentary bedrock with veins",
    "wheel tracks on sand sol:1000-1999",
    "fractured bedrock with nodules sol:2000-2099",
    "drill hole in bedrock without sand camera:mahli",
    "dark toned float rocks on light toned bedrock",
    "layered sedimentary bedrock with veins and sand without pebbles",
    "close view of fractured sedimentary bedrock with veins and nodules sol:500-3500",
]

# The published formula gives every image 0 for fewer than four words.
BLEU_QUERIES = [
    "float rocks on regolith",
    "sedimentary bedrock with veins",
    "sand ripples and float rocks",
    "dark toned float rocks on light toned bedrock",
    "close view of layered sedimentary bedrock with veins",
]
