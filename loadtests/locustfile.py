"""Users of the gRPC API, for locust. `python -m loadtests.load` runs them."""

import io
import itertools
import json
import random
import secrets
import time
from collections import defaultdict
from functools import cache
from pathlib import Path

import grpc
from grpc.experimental.gevent import init_gevent
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub
from locust import User, events, task

from scoti.client import Client
from scoti.demo.scenes import KINDS, draw_scene
from scoti.errors import ScotiError
from scoti.rpc.channel import open_channel
from scoti.settings import Settings
from scoti.v1 import accounts_pb2, annotation_pb2
from scoti.v1.captioning_pb2 import CaptionRequest
from scoti.v1.image_pb2 import FileChunk
from scoti.v1.scoring_pb2 import DescribeIndexRequest, SearchRequest

init_gevent()

_seeds = itertools.count()
# locust's own table rounds to whole milliseconds, which is all that a search takes.
_calls = defaultdict(list)


@events.init_command_line_parser.add_listener
def _add_options(parser):
    parser.add_argument("--rate", type=float, default=0, help="Tasks a second, in all")
    parser.add_argument("--calls", default="", help="A JSON file for each call's time and error")


@events.init.add_listener
def _draw_before_the_clock_starts(environment, **_):
    if CaptionCaller in environment.user_classes:
        _drawn_jpegs()


@events.quitting.add_listener
def _write_calls(environment):
    if environment.parsed_options.calls:
        Path(environment.parsed_options.calls).write_text(json.dumps(_calls))


@cache
def _drawn_jpegs():
    files = [io.BytesIO() for _ in KINDS]
    for kind, file in zip(KINDS, files, strict=True):
        draw_scene(kind, seed=0).image.save(file, "JPEG")
    return [file.getvalue() for file in files]


class ApiUser(User):
    abstract = True

    def on_start(self):
        self.client = Client()
        self.random = random.Random(next(_seeds))
        self._due = time.perf_counter()

    def on_stop(self):
        self.client.close()

    def wait_time(self):
        """None, or else random arrivals at the rate that was asked for."""
        options = self.environment.parsed_options
        if not options.rate:
            return 0
        self._due += self.random.expovariate(options.rate / options.num_users)
        return max(0, self._due - time.perf_counter())

    def timed(self, name, call, request):
        reply, error, start = None, None, time.perf_counter()
        try:
            reply = call(request)
        except (ScotiError, grpc.RpcError) as failure:
            error = failure
        end = time.perf_counter()
        _calls[name].append((start, end, error and str(error)))
        self.environment.events.request.fire(
            request_type="grpc",
            name=name,
            response_time=(end - start) * 1000,
            response_length=0,
            exception=error,
        )
        return reply


class Searcher(ApiUser):
    """Asks for one to six of the index's terms, some with negation and filters."""

    weight = 8

    def on_start(self):
        super().on_start()
        index = self.client.scoring.DescribeIndex(DescribeIndexRequest())
        self.terms = [term.term for term in index.terms]
        self.sols = range(index.first_sol, index.last_sol + 1)

    @task
    def search(self):
        # The most frequent terms come first, and are asked for most.
        weights = range(len(self.terms), 0, -1)
        count = self.random.choice([1, 1, 2, 2, 2, 3, 3, 4, 6])
        query = " ".join(self.random.choices(self.terms, weights, k=count))
        if self.random.random() < 0.25:
            query += f" without {self.random.choice(self.terms)}"
        if self.random.random() < 0.25 and len(self.sols) > 1:
            first = self.random.choice(self.sols)
            query += f" sol:{first}-{first + 500}"
        self.timed("Search", self.client.scoring.Search, SearchRequest(query=query))


class CaptionCaller(ApiUser):
    weight = 1

    @task
    def caption(self):
        chunk = FileChunk(name="drawn.jpg", data=self.random.choice(_drawn_jpegs()))
        self.timed("Caption", self._caption, CaptionRequest(chunk=chunk))

    def _caption(self, request):
        return list(self.client.captioning.Caption(iter([request])))


class Annotator(ApiUser):
    """Votes from an account of its own, and takes each vote back so that the queue lasts."""

    weight = 1

    def on_start(self):
        super().on_start()
        self.name = f"load-{secrets.token_hex(4)}"
        accounts = self.client.accounts
        accounts.CreateAccount(
            accounts_pb2.CreateAccountRequest(name=self.name, role="ROLE_ANNOTATOR")
        )
        token = accounts.CreateToken(
            accounts_pb2.CreateTokenRequest(account=self.name, label="load test", days=1)
        )
        self.annotation = self.client.acting_as(token.secret).annotation

    def on_stop(self):
        request = accounts_pb2.UpdateAccountRequest(name=self.name, disabled=True)
        self.client.accounts.UpdateAccount(request)
        super().on_stop()

    @task
    def review(self):
        api = self.annotation
        leased = self.timed("LeaseReviews", api.LeaseReviews, annotation_pb2.LeaseReviewsRequest())
        for review in leased.reviews if leased else ():
            image = review.image
            vote = annotation_pb2.VoteRequest(image_id=image.id, text=image.output.caption)
            self.timed("Vote", api.Vote, vote)
            withdrawal = annotation_pb2.WithdrawVoteRequest(image_id=image.id)
            self.timed("WithdrawVote", api.WithdrawVote, withdrawal)


class EmptyCaller(ApiUser):
    """The least that a call to the scoring server can cost: its health check."""

    def on_start(self):
        super().on_start()
        settings = Settings()
        self.channel = open_channel(settings.address_of("scoring"), settings)
        self.health = HealthStub(self.channel)

    def on_stop(self):
        self.channel.close()

    @task
    def check(self):
        self.timed("empty RPC", self.health.Check, HealthCheckRequest())
