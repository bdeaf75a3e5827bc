"""What the planner delivers of a split of the Curiosity set, beside other orders.

python -m loadtests.downlink.quality PATH/TO/mars --split val
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path
from statistics import mean

from loadtests.downlink.frames import CACHE, frames_of, judgments, naming
from scoti.downlink.messages import compress_catalogue
from scoti.downlink.planner import Policy, plan
from scoti.downlink.tasks import Task
from scoti.downlink.verdicts import Cause
from scoti.scoring.rankers import Ranker
from scoti.terms.glossary import load_glossary
from scoti.v1.onboard_pb2 import Catalogue

CASE = ["sedimentary bedrock with veins", "float rocks on regolith", "wheel tracks"]
CASE_BUDGET = {"test": 8_900_000}
SHARES = (0.02, 0.1, 0.25)
COPIES = 5
NEW_SUBJECTS = [
    "sun",
    "night sky",
    "calibration target",
    "drill hole",
    "brushed spot",
    "rover wheel",
    "dust removal tool",
    "sand dunes",
    "butte",
    "nodules",
]
GLOSSARY = load_glossary()


class Split:
    def __init__(self, mars: Path, name: str, cache: Path):
        self.folder, self.cache = mars / name, cache
        self.frames, self.terms = frames_of(self.folder, cache)
        self.mars, self.relevant = mars, judgments(mars, name)
        self.bits = sum(frame.bits for frame in self.frames)
        self.policy = Policy(CASE_BUDGET.get(name, self.bits // 10))

    def plan(self, texts, policy, frames=None, sent=()):
        tasks = [Task(text) for text in texts]
        return plan(frames or self.frames, self.terms, tasks, policy, GLOSSARY, sent=sent).order

    def wanted(self, texts):
        return set().union(*(self.relevant[text] for text in texts))

    def orders(self, texts, policy):
        """The names that each method sends. Random order is drawn 100 times."""
        policies = {
            "default": policy,
            "`--novelty 0`": replace(policy, novelty=0),
            "published BLEU": replace(policy, ranker=Ranker.BLEU),
        }
        orders = {
            name: [[verdict.frame.name for verdict in self.plan(texts, its)]]
            for name, its in policies.items()
        }
        draws = (random.Random(seed).sample(self.frames, len(self.frames)) for seed in range(100))
        orders["random"] = [_fitting(drawn, policy.budget) for drawn in draws]
        wanted = self.wanted(texts)
        known = sorted((f for f in self.frames if f.name in wanted), key=lambda f: f.bits)
        return orders | {"oracle": [_fitting(known, policy.budget)]}

    def task_sets(self):
        """Ten sets of two to four of the judged queries. The draw is the same for every split."""
        draw, queries = random.Random(0), sorted(self.relevant)
        return [draw.sample(queries, 2 + at % 3) for at in range(10)]


def the_case(split):
    _head("order", "images sent", "relevant", "for each task")
    for name, orders in split.orders(CASE, split.policy).items():
        each = ", ".join(f"{_found(orders, split.relevant[text]):.0f}" for text in CASE)
        _row(
            name, f"{mean(map(len, orders)):.0f}", f"{_found(orders, split.wanted(CASE)):.0f}", each
        )


def other_tasks(split):
    """Each cell has the relevant images at each of the budgets."""
    table = {}
    for texts in split.task_sets():
        for share in SHARES:
            policy = replace(split.policy, budget=int(share * split.bits))
            for name, orders in split.orders(texts, policy).items():
                cell = table.setdefault("; ".join(texts), {}).setdefault(name, [])
                cell.append(_found(orders, split.wanted(texts)))
    names = list(next(iter(table.values())))
    table["**mean**"] = {
        name: [mean(row[name][at] for row in table.values()) for at in range(len(SHARES))]
        for name in names
    }
    _head("tasks", *names)
    for tasks, row in table.items():
        _row(tasks, *(" / ".join(f"{count:.0f}" for count in row[name]) for name in names))


def repeats(split):
    """Every frame five times. A repeat is any copy of a frame after the first that is sent."""
    frames = [f for copy in range(COPIES) for f in frames_of(split.folder, split.cache, copy)[0]]
    _head("budget", "passes", "ranker", "bits on repeats", "different relevant frames")
    for times, passes in ((1, 1), (1, 5), (COPIES, 1)):
        for ranker in (Ranker.TERMS, Ranker.BLEU):
            budget, sent = times * split.policy.budget, []
            policy = replace(split.policy, budget=budget // passes, ranker=ranker)
            for _ in range(passes):
                gone = {frame.name for frame in sent}
                left = [frame for frame in frames if frame.name not in gone]
                sent += [verdict.frame for verdict in split.plan(CASE, policy, left, sent)]
            firsts = {frame.name.rpartition("~")[2]: frame.bits for frame in reversed(sent)}
            share = 1 - sum(firsts.values()) / sum(frame.bits for frame in sent)
            relevant = len(firsts.keys() & split.wanted(CASE))
            _row(f"{budget / 1e6:.1f} Mbit", passes, ranker, f"{share:.1%}", relevant)


def novelty(split):
    """Half of the other images were sent before. Of the new subject, three images wait."""
    _head("subject that is new to the rover", "arrives as novel", "arrives with `--novelty 0`")
    for subject in NEW_SUBJECTS:
        names = naming(split.mars, subject)
        its = [f for f in split.frames if f.name in names and f.name not in split.wanted(CASE)]
        if len(its) < 3:
            continue
        others = [frame for frame in split.frames if frame.name not in names]
        as_novel = without = 0
        for seed in range(10):
            draw = random.Random(seed)
            mixed, half = draw.sample(others, len(others)), len(others) // 2
            waiting = mixed[half:] + draw.sample(its, 3)
            # Half of the images wait, so half of the budget keeps the case's proportions.
            policy = replace(split.policy, budget=split.policy.budget // 2)
            order = split.plan(CASE, policy, waiting, mixed[:half])
            as_novel += any(v.frame.name in names and v.cause is Cause.NOVEL for v in order)
            order = split.plan(CASE, replace(policy, novelty=0), waiting, mixed[:half])
            without += any(verdict.frame.name in names for verdict in order)
        _row(subject, f"{as_novel} of 10", f"{without} of 10")


def captions(split):
    frames = split.frames
    told = {"number_steps": [1] * len(frames), "sizes": [frame.bits // 8 for frame in frames]}
    told["names"] = [frame.name for frame in frames]
    bare = len(compress_catalogue(Catalogue(**told)))
    whole = len(compress_catalogue(Catalogue(**told, captions=[f.caption for f in frames])))
    _head("bytes an image for its caption", "with its name and size")
    _row(f"{(whole - bare) / len(frames):.1f}", f"{whole / len(frames):.1f}")


def _fitting(frames, budget):
    names = []
    for frame in frames:
        if (budget := budget - frame.bits) < 0:
            break
        names.append(frame.name)
    return names


def _found(orders, relevant):
    return mean(len(relevant.intersection(order)) for order in orders)


def _row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def _head(*cells):
    print()
    _row(*cells)
    print("|---" * len(cells) + "|")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (the_case, other_tasks, novelty, captions, repeats)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mars", type=Path, help="the folder with val/, test/ and their judgments")
    parser.add_argument("--split", choices=["val", "test"], default="val")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--cache", type=Path, default=CACHE)
    options = parser.parse_args()
    chosen = Split(options.mars, options.split, options.cache)
    for part in options.only:
        parts[part](chosen)
