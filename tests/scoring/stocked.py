"""The real archive, stocked with images whose model output a test has chosen."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scoti.archive.arrivals import Arrival, record
from scoti.client import Client
from scoti.images.products import Product
from scoti.storage.database import Database
from scoti.v1 import archive_pb2, scoring_pb2
from scoti.v1.image_pb2 import AcceptedCaption, ModelInfo, ModelOutput, TermExample

TERMS = ["bedrock", "veins", "sand", "float rocks", "dark toned", "light toned", "sedimentary"]
FIRST = ModelInfo(version="first", terms=TERMS, embedding_space="one")
SECOND = ModelInfo(version="second", terms=["nodules", *TERMS], embedding_space="one")
OTHER_ENCODER = ModelInfo(version="third", terms=TERMS, embedding_space="two")


def direction(*leading):
    vector = np.zeros(32)
    vector[: len(leading)] = leading
    return vector


@dataclass
class StockedArchive:
    client: Client
    database: Database

    def add(
        self, name, caption="terrain", *, model=FIRST, embedding=None, unfamiliar=False, **given
    ):
        """Keywords are columns, or probabilities with _ for a space. The name is also the id."""
        cells = {"mission": "MSL", "camera": "MAHLI", "sol": None, "taken": None, "frame_id": ""}
        cells |= {"id": name, "name": name, "product_id": name, "is_thumbnail": False}
        cells |= {"width": 8, "height": 8, "size_bytes": 1}
        probabilities = [given.pop(term.replace(" ", "_"), 0) for term in model.terms]
        assert given.keys() <= cells.keys()
        if embedding is None:
            embedding = np.random.default_rng(zlib.crc32(name.encode())).normal(size=32)
        result = archive_pb2.AddResult(name=name, image_id=name)
        arrival = Arrival(Product(Path("/nowhere") / name, None), result, cells=cells | given)
        arrival.caption(
            ModelOutput(
                version=model.version,
                caption=caption,
                term_probabilities=np.array(probabilities, "<f2").tobytes(),
                embedding=(embedding / np.linalg.norm(embedding)).astype("<f2").tobytes(),
                unfamiliar=unfamiliar,
            )
        )
        record(self.database, [arrival], model, uploaded=False)

    def accept(self, name, text, edited_from=""):
        captions = {name: AcceptedCaption(text=text, edited_from=edited_from)}
        request = archive_pb2.SetAcceptedCaptionsRequest(captions=captions)
        self.client.archive.SetAcceptedCaptions(iter([request]))

    def remove(self, name):
        self.client.archive.RemoveImages(archive_pb2.RemoveImagesRequest(ids=[name]))

    def teach(self, term, **answers):
        examples = [TermExample(image_id=name, shows_term=yes) for name, yes in answers.items()]
        self.client.archive.TeachTerm(archive_pb2.TeachTermRequest(term=term, examples=examples))

    def search(self, query="", **fields):
        return self.client.scoring.Search(scoring_pb2.SearchRequest(query=query, **fields))

    def found(self, query="", **fields):
        return names(self.search(query, **fields))

    def scores(self, query, **fields):
        return {match.name: match.score for match in self.search(query, **fields).matches}

    def sequence(self):
        return self.client.archive.GetArchiveStatus(archive_pb2.GetArchiveStatusRequest()).sequence


def names(answer):
    return [match.name for match in answer.matches]


def said(answer):
    return {note.kind: note.message for note in answer.notes}
