"""Runs the benchmarks, and prints a Markdown table: `python -m loadtests.benchmarks`."""

import importlib
import logging
import os
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from loadtests.benchmarks.bench import Bench, Result

BENCHMARKS = ["bleu", "search", "similar", "upkeep", "scale", "search_rpc", "pages", "add"]


def main(
    names: Annotated[
        list[str] | None, typer.Argument(help=f"Any of {', '.join(BENCHMARKS)}. Default: all.")
    ] = None,
    images: Annotated[
        Path | None, typer.Option(exists=True, help="Real images. Default: drawn scenes.")
    ] = None,
    work: Annotated[
        Path | None, typer.Option(help="Keeps the archives for the next run. Needs about 25 GB.")
    ] = None,
    size: Annotated[int, typer.Option(min=1000, help="Images or captions.")] = 1_000_000,
    largest_size: Annotated[int, typer.Option(min=1000, help="For scale.")] = 34_000_000,
) -> None:
    if unknown := set(names or ()) - set(BENCHMARKS):
        raise typer.BadParameter(f"There is no benchmark {min(unknown)}.")
    # Each query's own time goes to standard error.
    logging.basicConfig(format="%(message)s")
    logging.getLogger("loadtests").setLevel(logging.INFO)
    # A benchmark must never reach the archive or the server of whoever runs it.
    for name in [name for name in os.environ if name.startswith("SCOTI_")]:
        if name != "SCOTI_ENCODER_FOLDER":
            del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="scoti-benchmarks-") as scratch:
        work = (work or Path(scratch)).absolute()
        work.mkdir(parents=True, exist_ok=True)
        bench = Bench(images or _drawn_scenes(work / "scenes"), work, size, largest_size)
        print("| work | SCOTI | peer | ratio | goal |\n|---|---|---|---|---|")
        for name in names or BENCHMARKS:
            for result in importlib.import_module(f"loadtests.benchmarks.{name}").run(bench):
                print(_line(result), flush=True)


def _drawn_scenes(folder: Path) -> Path:
    from scoti.demo.scenes import write_scenes

    if not folder.exists():
        write_scenes(folder, per_kind=20)
    return folder


def _line(result: Result) -> str:
    def figure(value: float) -> str:
        return f"{value:,.0f} {result.unit}" if value >= 100 else f"{value:.3g} {result.unit}"

    peer = "" if result.peer is None else f"{result.peer_name}: {figure(result.peer)}"
    ratio = "" if result.ratio is None else f"{result.ratio:.1f}×"
    return f"| {result.work} | {figure(result.ours)} | {peer} | {ratio} | {result.goal} |"


if __name__ == "__main__":
    typer.run(main)
