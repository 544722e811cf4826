"""The fixture `proxy`: it stands before SeaweedFS, and drops, delays and falsifies what a test tells it to.

proxy.on("complete", drop_reply)
tailrace.run(..., env=proxy.env)

A fault takes the request and a function that passes one on. It returns the reply, or None to hang up.
"""

import http.client
import math
import threading
from collections import Counter
from contextlib import closing, suppress

import pytest
from support.command import PATIENCE
from support.loopback import Loopback, Reply, s3_error

ALWAYS = math.inf


def kind_of(request):
    if "uploads" in request.query:
        return "create" if request.method == "POST" else "list-uploads"
    if "uploadId" in request.query:
        return {"PUT": "part", "POST": "complete", "DELETE": "abort", "GET": "list-parts"}[request.method]
    return "list" if "list-type" in request.query else request.method.lower()


def drop_request(request, forward):
    return None


def drop_reply(request, forward):
    forward(request)


def answer(reply):
    """The server never sees the request."""
    return lambda request, forward: reply


def falsify(reply):
    """The server carries out the request."""
    return lambda request, forward: forward(request) and reply


def flip_a_bit(request, forward):
    request.body = request.body[:-1] + bytes([request.body[-1] ^ 1])
    return forward(request)


class Hold:
    """Keeps a request until it is released, and then treats it as `then` does."""

    def __init__(self, then=lambda request, forward: forward(request)):
        self.reached = threading.Event()
        self.released = threading.Event()
        self._then = then

    def __call__(self, request, forward):
        self.reached.set()
        self.released.wait(PATIENCE)
        return self._then(request, forward)


SLOW_DOWN = s3_error(503, "SlowDown", "Please reduce your request rate.")


class Proxy:
    def __init__(self, bucket):
        self.counts = Counter()
        self._port = bucket.server.port
        self._rules = []
        self._lock = threading.Lock()
        self.server = Loopback(self._answer)
        self.env = {**bucket.env, "AWS_ENDPOINT_URL": self.server.url}

    def on(self, kind, fault, times=1, when=lambda request: True):
        """`kind` is as kind_of() says, or * for all."""
        with self._lock:
            self._rules.append({"kind": kind, "fault": fault, "left": times, "when": when, "used": False})

    def mend(self):
        """Ends the faults. Each must have struck."""
        with self._lock:
            rules, self._rules = self._rules, []
        for rule in rules:
            if isinstance(rule["fault"], Hold):
                rule["fault"].released.set()
        assert [rule["kind"] for rule in rules if not rule["used"]] == []

    def _answer(self, request):
        kind = kind_of(request)
        with self._lock:
            self.counts[kind] += 1
            rule = next((r for r in self._rules if r["kind"] in (kind, "*") and r["left"] and r["when"](request)), None)
            if rule:
                rule.update(left=rule["left"] - 1, used=True)
        return rule["fault"](request, self._forward) if rule else self._forward(request)

    def _forward(self, request):
        """The Host header stays, since it is signed."""
        headers = {name: value for name, value in request.headers.items() if name.lower() != "expect"}
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, timeout=PATIENCE)) as server:
            with suppress(ConnectionError):  # A refusal may come before all of the body has gone.
                server.request(request.method, request.target, request.body, headers)
            reply = server.getresponse()
            kept = {
                name: value for name, value in reply.getheaders() if name not in ("Transfer-Encoding", "Connection")
            }
            return Reply(reply.status, reply.read(), kept)


@pytest.fixture
def proxy(bucket):
    made = Proxy(bucket)
    with made.server:
        yield made
        made.mend()
