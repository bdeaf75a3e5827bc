"""Accepts the captions of a file: all of them, or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

from sqlalchemy import Connection, bindparam

from scoti.annotation import history
from scoti.annotation.ballot import IMPORTED, Caption, accepted_captions, lock_reviews
from scoti.annotation.batches import batches
from scoti.annotation.history import Action
from scoti.annotation.outbox import TO_SEND
from scoti.annotation.tables import imported_captions, reviews, votes
from scoti.client import Client
from scoti.errors import BadInput
from scoti.storage.database import Database
from scoti.terms.caption_files import CaptionFile, FileCaption
from scoti.terms.text import counted
from scoti.v1.archive_pb2 import ResolveImagesRequest

_EXAMPLES = 5


@dataclass(frozen=True)
class Imported:
    captions: int
    images: int
    replaced: int
    missing: int
    empty: int
    unread_columns: Sequence[str]

    def summary(self) -> list[str]:
        columns = ", ".join(title[:40] for title in self.unread_columns[:20])
        remarks = {
            f"Replaced the accepted caption of {counted(self.replaced, 'image')}.": self.replaced,
            f"Passed over {counted(self.missing, 'caption')} of unknown images.": self.missing,
            f"Passed over {counted(self.empty, 'row')} with no caption.": self.empty,
            f"Columns that were not read: {columns}.": columns,
        }
        done = f"Imported {counted(self.captions, 'caption')} for {counted(self.images, 'image')}."
        return [done, *(remark for remark, applies in remarks.items() if applies)]


def import_captions(
    database: Database, peers: Client, file: CaptionFile, actor: str, skip_missing: bool
) -> Imported:
    by_image, missing = _find_images(peers, file.captions)
    if missing and not skip_missing:
        examples = "".join(f"\n  {c.where}: {c.image[:200]}" for c in missing[:_EXAMPLES])
        raise BadInput(
            f"Nothing was imported: the archive lacks the image of "
            f"{counted(len(missing), 'caption')}. Add the images first, or skip those captions "
            f"with --skip-missing.{examples}" + ("\n  ..." if len(missing) > _EXAMPLES else "")
        )
    replaced = 0
    with database.write() as connection:
        for image_ids in batches(sorted(by_image)):
            lock_reviews(database, connection, image_ids)
            replaced += _store(connection, {i: by_image[i] for i in image_ids}, actor)
    taken = len(file.captions) - len(missing)
    # Retraining makes its own split, so nobody must believe that a row is held out.
    unread = file.unread_columns + ["split"] * any(caption.split for caption in file.captions)
    return Imported(taken, len(by_image), replaced, len(missing), file.empty, unread)


def _find_images(
    peers: Client, captions: Sequence[FileCaption]
) -> tuple[dict[str, list[FileCaption]], list[FileCaption]]:
    references = {reference for c in captions for reference in (c.image, c.scoti_id) if reference}
    fits: dict[str, Sequence[str]] = {"": ()}
    for batch in batches(list(references)):
        matches = peers.archive.ResolveImages(ResolveImagesRequest(references=batch)).matches
        fits.update(zip(batch, (tuple(match.ids) for match in matches), strict=True))

    by_image: dict[str, list[FileCaption]] = {}
    missing: list[FileCaption] = []
    for caption in captions:
        ids = _fitting(caption, fits[caption.image], fits[caption.scoti_id])
        if len(ids) > 1:
            raise BadInput(
                f"{caption.where}: {caption.image} fits more than one image. Name it by its path, "
                f"or by its id: {', '.join(ids[:_EXAMPLES])}. Nothing was imported."
            )
        (by_image.setdefault(ids[0], []) if ids else missing).append(caption)
    for together in by_image.values():
        _check_one_folder(together)
    return by_image, missing


def _check_one_folder(captions: Sequence[FileCaption]) -> None:
    """The archive's only 1.jpg fits both sol5/1.jpg and sol6/1.jpg, and one of them is not it."""
    by_folder = {
        folder.casefold(): caption
        for caption in captions
        if not caption.scoti_id and (folder := PureWindowsPath(caption.image).parent.name)
    }
    if len(by_folder) > 1:
        one, other, *_ = by_folder.values()
        raise BadInput(
            f"{other.where}: {other.image} and {one.image} both fit the same image. Add the "
            "missing one, or drop the folders if they are copies. Nothing was imported."
        )


def _fitting(caption: FileCaption, by_name: Sequence[str], by_id: Sequence[str]) -> Sequence[str]:
    # A copied row with a new name in it still has the old id, and must not go to the old image.
    if len(by_name) == 1 and by_id and by_name != by_id:
        raise BadInput(
            f"{caption.where}: {caption.image} is not the image with the scoti_id "
            f"{caption.scoti_id}. Empty the one that is wrong. Nothing was imported."
        )
    return by_id or by_name


def _store(connection: Connection, by_image: Mapping[str, list[FileCaption]], actor: str) -> int:
    """Gives the number of images whose accepted caption was another."""
    before = accepted_captions(connection, list(by_image))
    changed: dict[str, list[Caption]] = {}
    for image_id, in_file in by_image.items():
        captions = [_as_stored(caption, before.get(image_id, [])) for caption in in_file]
        if captions != before.get(image_id):
            changed[image_id] = captions
    # Unchanged ones are sent too, for the sake of images that were removed and added again.
    connection.execute(reviews.update().where(reviews.c.image_id.in_(by_image)).values(TO_SEND))
    if not changed:
        return 0

    connection.execute(imported_captions.delete().where(imported_captions.c.image_id.in_(changed)))
    connection.execute(
        imported_captions.insert(),
        [
            {"image_id": image_id, "position": position, "author": actor, **caption._asdict()}
            for image_id, captions in changed.items()
            for position, caption in enumerate(captions)
        ],
    )
    connection.execute(
        reviews.update().where(reviews.c.image_id == bindparam("id")).values(undecided=False),
        [{"id": image_id, **captions[0]._asdict()} for image_id, captions in changed.items()],
    )
    # Earlier votes for other captions would undo the import at the next count.
    connection.execute(
        votes.delete().where(votes.c.image_id == bindparam("id"), votes.c.text != bindparam("new")),
        [{"id": image_id, "new": captions[0].text} for image_id, captions in changed.items()],
    )
    deeds = ((i, Action.IMPORTED, c.text) for i, captions in changed.items() for c in captions)
    history.record(connection, actor, deeds)
    return sum(i in before and before[i][0].text != new[0].text for i, new in changed.items())


def _as_stored(caption: FileCaption, before: Sequence[Caption]) -> Caption:
    """A file of only images and texts must not wipe what is known about the same texts."""
    if not (caption.source or caption.edited_from):
        for known in before:
            if known.text == caption.text:
                return known
    return Caption(caption.text, caption.source or IMPORTED, caption.edited_from)
