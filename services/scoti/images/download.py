"""Fetch an archive or an image that a local user names by URL."""

import shutil
import tempfile
from pathlib import Path, PurePosixPath

import httpx

from scoti.errors import BadInput
from scoti.images import limits
from scoti.images.formats import Format, sniff
from scoti.images.metadata import printable

_SILENCE_SECONDS = 30


def download(url: str, parent: Path) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="download-", dir=parent))
    try:
        return _fetch(url, folder)
    except BaseException as error:
        shutil.rmtree(folder)
        if isinstance(error, httpx.HTTPError | httpx.InvalidURL):
            raise BadInput(
                f"the download failed ({printable(str(error)) or 'timed out'}). "
                "Check the address and the network, or download the file and add that."
            ) from error
        raise


def _fetch(url: str, folder: Path) -> Path:
    limit = min(limits.MAX_ARCHIVE_BYTES, shutil.disk_usage(folder).free)
    too_large = BadInput(f"it is past the {limit:,} bytes that a download may take. Split it.")
    # The bytes are taken as they are sent, so that nothing expands on the way.
    headers = {"Accept-Encoding": "identity"}
    with httpx.stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=_SILENCE_SECONDS
    ) as response:
        if not response.is_success:
            raise BadInput(
                f"the server answered with status {response.status_code}. Check the address."
            )
        if int(response.headers.get("Content-Length", 0)) > limit:
            raise too_large
        name = printable(PurePosixPath(httpx.URL(url).path).name).lstrip(".")
        path = folder / (name or "download")
        with path.open("wb") as file:
            for chunk in response.iter_raw():
                if response.num_bytes_downloaded > limit:
                    raise too_large
                file.write(chunk)
    if sniff(path) is Format.WEB_PAGE:
        raise BadInput("it is a web page. Give the address of the archive or image itself.")
    return path
