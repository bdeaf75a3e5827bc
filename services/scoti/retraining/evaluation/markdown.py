"""A report as Markdown tables, padded so that they read well in a terminal too."""

from scoti.retraining.evaluation.report import Report
from scoti.retraining.metrics.captions import VARIANTS
from scoti.retraining.text_table import text_table
from scoti.scoring.rankers import Ranker


def as_markdown(report: Report) -> str:
    parts = [
        f"Version {report.version} on {report.images} images. Brackets hold 95% bootstrap "
        f"intervals. Share flagged as unfamiliar: {report.unfamiliar}."
    ]
    if report.captions:
        parts += [
            f"Captions of {report.captioned_images} images ({VARIANTS}):",
            text_table(["metric", "score"], report.captions.items()),
        ]
    if report.calibration:
        bands = [
            (f"{b.low} to {b.high}", b.count, f"{b.mean_probability:.3f}", b.share_that_hold)
            for b in report.calibration
        ]
        parts += [
            "Calibration, where a term holds if the image's caption names or implies it:",
            text_table(["probability", "terms", "their mean", "share that hold"], bands),
        ]
    if report.queries:
        means = [
            (t.truth, t.queries, f"{t.chance:.3f}", *t.mean_average_precision.values())
            for t in report.truths
        ]
        queries = [
            (q.query, q.truth, f"{q.relevant} of {q.judged}", *q.average_precision.values())
            for q in report.queries
        ]
        parts += [
            "Mean average precision:",
            text_table(["truth", "queries", "chance", *Ranker], means),
            "Average precision:",
            text_table(["query", "truth", "relevant", *Ranker], queries),
        ]
    return "\n\n".join(parts)
