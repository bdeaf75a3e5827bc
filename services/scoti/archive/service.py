"""The archive's gRPC methods."""

import os
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from grpc import ServicerContext
from sqlalchemy import select

from scoti.archive import edits, feed, lookup
from scoti.archive.image_files import ImageFiles, local_product
from scoti.archive.rows import taught_term_messages
from scoti.archive.tables import state, taught_terms, versions
from scoti.errors import BadInput
from scoti.rpc.callers import Role, caller
from scoti.rpc.file_chunks import CHUNK_BYTES, chunks_of, receive_products
from scoti.rpc.host import Host
from scoti.terms.glossary import load_glossary
from scoti.v1 import archive_pb2 as pb
from scoti.v1.archive_pb2_grpc import ArchiveServiceServicer
from scoti.v1.image_pb2 import AcceptedCaption, FileChunk

if TYPE_CHECKING:
    from scoti.archive.intake import Intake


def open_service(host: Host) -> "ArchiveService":
    service = ArchiveService(host)
    host.every(1, service.keep_up)
    return service


class ArchiveService(ArchiveServiceServicer):
    """Modules that decode pictures load on first use, since a search needs none of them."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._database = host.database
        # The images that got new embeddings since all taught terms were last fitted.
        self._recaptioned = 0
        # The last process may have died between recaptioning and fitting.
        self._just_started = True

    @cached_property
    def _files(self) -> ImageFiles:
        return ImageFiles(self._database, self._host.store)

    @cached_property
    def _intake(self) -> "Intake":
        from scoti.archive.intake import Intake

        edits.keep_starter(self._database, self._host.models)
        return Intake(self._database, self._files, self._host.peers)

    def keep_up(self) -> None:
        """Brings images and taught terms up to the live model version."""
        from scoti.archive.recaptioning import recaption_some
        from scoti.archive.teaching import refit

        while (done := recaption_some(self._database, self._files, self._host.peers)) is not None:
            self._recaptioned += done
            refit(self._database, only_moved=True)
            if self._host.stopping.is_set():
                return
        if self._recaptioned or self._just_started:
            # A term that moved on the way knew only the answers that had moved before it.
            refit(self._database, only_moved=not self._recaptioned)
        self._recaptioned, self._just_started = 0, False

    def RegisterFiles(
        self, request: pb.RegisterFilesRequest, context: ServicerContext
    ) -> Iterator[pb.RegisterFilesResponse]:
        lookup.check_batch(request.files)
        products = (local_product(file.data_path, file.label_path) for file in request.files)
        for results in self._intake.add(products, uploaded=False):
            yield pb.RegisterFilesResponse(results=results)

    def UploadImages(
        self, request_iterator: Iterator[pb.UploadImagesRequest], context: ServicerContext
    ) -> Iterator[pb.UploadImagesResponse]:
        with tempfile.TemporaryDirectory(prefix="scoti-") as scratch:
            chunks = (request.chunk for request in request_iterator)
            for results in self._intake.add(receive_products(chunks, Path(scratch)), uploaded=True):
                yield pb.UploadImagesResponse(results=results)

    def GetImage(
        self, request: pb.GetImageRequest, context: ServicerContext
    ) -> pb.GetImageResponse:
        from scoti.archive.details import believed_terms

        with self._database.read() as connection:
            image = lookup.get_image(connection, request.reference)
            terms = believed_terms(connection, image, load_glossary(self._host.settings.glossary))
        in_place = self._files.registered(image.id) if caller().role is Role.OWNER else None
        return pb.GetImageResponse(
            image=image,
            terms=terms,
            has_original=self._files.has_original(image.id),
            path=os.fsencode(in_place.data) if in_place else b"",
        )

    def BatchGetImages(
        self, request: pb.BatchGetImagesRequest, context: ServicerContext
    ) -> pb.BatchGetImagesResponse:
        with self._database.read() as connection:
            return pb.BatchGetImagesResponse(images=lookup.get_images(connection, request.ids))

    def ResolveImages(
        self, request: pb.ResolveImagesRequest, context: ServicerContext
    ) -> pb.ResolveImagesResponse:
        with self._database.read() as connection:
            found = lookup.resolve(connection, request.references)
        return pb.ResolveImagesResponse(
            matches=[pb.ResolveImagesResponse.Match(ids=ids) for ids in found]
        )

    def ListImages(
        self, request: pb.ListImagesRequest, context: ServicerContext
    ) -> pb.ListImagesResponse:
        with self._database.read() as connection:
            images, token = lookup.list_images(
                connection, request.selection, request.page_size, request.page_token
            )
        return pb.ListImagesResponse(images=images, next_page_token=token)

    def ReadImage(
        self, request: pb.ReadImageRequest, context: ServicerContext
    ) -> Iterator[pb.ReadImageResponse]:
        if request.form == pb.ReadImageRequest.FORM_ORIGINAL:
            with self._files.original(request.id) as product:
                yield from (pb.ReadImageResponse(chunk=chunk) for chunk in chunks_of(product))
            return
        whole = request.form == pb.ReadImageRequest.FORM_PICTURE
        jpeg = self._files.picture(request.id) if whole else self._files.preview(request.id)
        for start in range(0, len(jpeg), CHUNK_BYTES):
            end = start + CHUNK_BYTES
            chunk = FileChunk(name=f"{request.id}.jpg", data=jpeg[start:end], more=end < len(jpeg))
            yield pb.ReadImageResponse(chunk=chunk)

    def ReadViews(
        self, request: pb.ReadViewsRequest, context: ServicerContext
    ) -> pb.ReadViewsResponse:
        from scoti.rpc.image_messages import views_message

        return pb.ReadViewsResponse(views=views_message(self._files.views(request.id)))

    def RemoveImages(
        self, request: pb.RemoveImagesRequest, context: ServicerContext
    ) -> pb.RemoveImagesResponse:
        removed = edits.remove_images(self._database, request.ids)
        for image_id in removed:
            self._files.delete(image_id)
        return pb.RemoveImagesResponse(removed=len(removed))

    def SetAcceptedCaptions(
        self, request_iterator: Iterator[pb.SetAcceptedCaptionsRequest], context: ServicerContext
    ) -> pb.SetAcceptedCaptionsResponse:
        captions: dict[str, AcceptedCaption] = {}
        for request in request_iterator:
            captions.update(request.captions)
        edits.set_accepted_captions(self._database, captions)
        return pb.SetAcceptedCaptionsResponse()

    def TeachTerm(
        self, request: pb.TeachTermRequest, context: ServicerContext
    ) -> pb.TeachTermResponse:
        from scoti.archive.teaching import teach

        answers = {example.image_id: example.shows_term for example in request.examples}
        glossary = load_glossary(self._host.settings.glossary)
        taught, sequence = teach(self._database, glossary, request.term, answers)
        return pb.TeachTermResponse(taught=taught, sequence=sequence)

    def ForgetTerm(
        self, request: pb.ForgetTermRequest, context: ServicerContext
    ) -> pb.ForgetTermResponse:
        from scoti.archive.teaching import forget

        forget(self._database, request.term)
        return pb.ForgetTermResponse()

    def ListTaughtTerms(
        self, request: pb.ListTaughtTermsRequest, context: ServicerContext
    ) -> pb.ListTaughtTermsResponse:
        with self._database.read() as connection:
            terms = taught_term_messages(connection, taught_terms.c.weights != b"")
        return pb.ListTaughtTermsResponse(terms=terms)

    def GetArchiveStatus(
        self, request: pb.GetArchiveStatusRequest, context: ServicerContext
    ) -> pb.GetArchiveStatusResponse:
        with self._database.read() as connection:
            head = connection.execute(select(state)).one()
            rows = connection.execute(select(versions.c.version, versions.c.images))
            counts = {version: count for version, count in rows if count}
            live = edits.live_version(connection)
        return pb.GetArchiveStatusResponse(
            images=sum(counts.values()),
            accepted_captions=head.accepted_captions,
            images_by_version=counts,
            live_version=live,
            sequence=head.sequence,
        )

    def GetLiveModel(
        self, request: pb.GetLiveModelRequest, context: ServicerContext
    ) -> pb.GetLiveModelResponse:
        with self._database.read() as connection:
            return pb.GetLiveModelResponse(version=edits.live_version(connection))

    def SetLiveModel(
        self, request: pb.SetLiveModelRequest, context: ServicerContext
    ) -> pb.SetLiveModelResponse:
        from scoti.archive.captioner import load_version

        if not request.version:
            raise BadInput("SetLiveModel needs the name of a version.")
        load_version(self._host.peers, request.version)
        edits.set_live_version(self._database, request.version)
        return pb.SetLiveModelResponse()

    def WatchChanges(
        self, request: pb.WatchChangesRequest, context: ServicerContext
    ) -> Iterator[pb.WatchChangesResponse]:
        def wanted() -> bool:
            return request.follow and context.is_active() and not self._host.stopping.is_set()

        return feed.watch(self._database, request.after_sequence, follow=wanted)
