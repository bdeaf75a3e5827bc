"""Retraining's records as their messages."""

from scoti.models.version import ModelVersion
from scoti.retraining.rounds.records import Round
from scoti.retraining.versions import Event
from scoti.rpc.times import timestamp
from scoti.v1 import retraining_pb2 as pb


def round_message(round_: Round) -> pb.Round:
    return pb.Round(
        number=round_.number,
        state=pb.Round.State.Value(f"STATE_{round_.state.upper()}"),
        requested_by=round_.requested_by,
        accepted_captions=round_.accepted_captions,
        parent=round_.parent,
        version=round_.version,
        step=round_.step,
        step_done=round_.step_done,
        reason=round_.reason,
        start_time=timestamp(round_.start_time),
        end_time=timestamp(round_.end_time),
        **(round_.verdict.model_dump(exclude={"evidence"}) if round_.verdict else {}),
    )


def version_message(version: ModelVersion, live: str) -> pb.VersionSummary:
    return pb.VersionSummary(
        name=version.name,
        live=version.name == live,
        parent=version.manifest.parent or "",
        encoder=version.manifest.encoder,
        training_images=version.manifest.trained_on,
        words=len(version.words),
        terms=version.terms,
        metrics=version.metrics,
        curve=[pb.CurvePoint(**epoch.model_dump()) for epoch in version.curve],
    )


def event_message(event: Event) -> pb.VersionEvent:
    return pb.VersionEvent(
        kind=pb.VersionEvent.Kind.Value(f"KIND_{event.kind.upper()}"),
        version=event.version,
        replaced=event.replaced,
        actor=event.actor,
        time=timestamp(event.time),
    )
