"""Descriptions as messages."""

from scoti.captioning.description import Description
from scoti.captioning.files import Captioned
from scoti.images.products import Skipped
from scoti.models.version import ModelVersion
from scoti.rpc.image_messages import metadata_message, term_probabilities
from scoti.v1.captioning_pb2 import CaptionResponse, ExplainCaptionResponse
from scoti.v1.image_pb2 import Box, ModelInfo, ModelOutput


def model_message(version: ModelVersion) -> ModelInfo:
    return ModelInfo(
        version=version.name, terms=version.terms, embedding_space=version.embedding_space
    )


def output_message(description: Description) -> ModelOutput:
    return ModelOutput(
        version=description.version.name,
        caption=description.caption,
        term_probabilities=description.term_probabilities.astype("<f2").tobytes(),
        embedding=description.embedding.astype("<f2").tobytes(),
        unfamiliar=description.unfamiliar,
        term_boxes=description.term_boxes.astype("<f2").tobytes(),
    )


def file_message(file: Captioned | Skipped) -> CaptionResponse:
    if isinstance(file, Skipped):
        return CaptionResponse(name=file.name, skip_cause=file.cause)
    description = file.description
    return CaptionResponse(
        name=file.product.data.name,
        caption=description.caption,
        terms=term_probabilities(output_message(description), description.version.terms),
        unfamiliar=description.unfamiliar,
        version=description.version.name,
        width=file.width,
        height=file.height,
        metadata=metadata_message(file.metadata),
    )


def explanation_message(description: Description) -> ExplainCaptionResponse:
    left, top, right, bottom = description.caption_box.tolist()
    words = [
        ExplainCaptionResponse.Word(word=word, attention=attention)
        for word, attention in zip(description.words, description.attention.tolist(), strict=True)
    ]
    return ExplainCaptionResponse(
        version=description.version.name,
        caption=description.caption,
        words=[] if description.unfamiliar else words,
        grid=description.version.encoder.grid,
        tile=Box(left=left, top=top, right=right, bottom=bottom),
    )
