"""A simulator that is a UM-Bridge model server (protocol 1.0)."""

import json
import re
import socket
import threading
from concurrent.futures import Future, wait
from itertools import chain, islice
from typing import Any

import httpx

from limen.errors import LimenError
from limen.runner.simulators import Interruption, Run, failure
from limen.runner.stopwatch import Stopwatch
from limen.text import logger
from limen.transport import Json

_SLOW_SECONDS = 2


class UmBridge:
    """The study's inputs fill the model's input vectors in order, and likewise its outputs.

    The protocol has only numbers, so a category goes by its index. A scenario goes as its values.
    """

    def __init__(
        self,
        url: str,
        inputs: list[Json],
        outputs: list[str],
        model: str | None = None,
        config: Json | None = None,
        time_limit: float | None = None,
    ) -> None:
        self._http = httpx.Client(
            base_url=url,
            timeout=httpx.Timeout(None, connect=10),
            transport=httpx.HTTPTransport(
                # A kept connection that the server has since closed would look like its death.
                limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
                # Otherwise a host that vanishes in mid-run is waited for for ever.
                socket_options=[(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)],
            ),
        )
        self._inputs, self._outputs, self._overrun = inputs, outputs, False
        self._time_limit = time_limit
        models = self._describe("GET", "/Info", None, "models")
        if model not in models and (model or len(models) != 1):
            raise LimenError(f"Choose --umbridge-model from {', '.join(models)}.")
        self._request = {"name": model or models[0], "config": config or {}}
        self._sizes = self._describe("POST", "/InputSizes", self._request, "inputSizes")
        output_sizes = self._describe("POST", "/OutputSizes", self._request, "outputSizes")
        width = sum(column.get("record_length") or 1 for column in inputs)
        if (sum(self._sizes), sum(output_sizes)) != (width, len(outputs)):
            raise LimenError(
                f"The model has {sum(self._sizes)} inputs and {sum(output_sizes)} outputs, "
                f"but the sample set has {width} and {len(outputs)}."
            )

    def __call__(self, run: Run) -> Json | Interruption:
        # The server goes on with a run that timed out, and runs behind it would seem to crash.
        if self._overrun:
            raise LimenError("The UM-Bridge server may still be busy with a run that timed out.")
        values = chain.from_iterable(_as_numbers(column, run) for column in self._inputs)
        vectors = [list(islice(values, size)) for size in self._sizes]
        reply = self._start("POST", "/Evaluate", {**self._request, "input": vectors})
        stopwatch = Stopwatch(run, self._time_limit)
        stopwatch.watch(lambda seconds: bool(wait([reply], seconds).done))
        if not reply.done():
            self._overrun |= stopwatch.expired
            return stopwatch.overrun() if stopwatch.expired else Interruption("It was cancelled.")
        return self._read(reply) | {"metadata": {"seconds": round(stopwatch.seconds, 3)}}

    def _read(self, pending: Future[httpx.Response]) -> Json:
        try:
            response = pending.result()
        except httpx.HTTPError as error:
            # A server that has gone says nothing about this point, so the trial is handed back.
            raise LimenError(f"The UM-Bridge server stopped answering: {error}") from error
        if response.is_error and not _blames_the_point(response):
            raise LimenError(f"The UM-Bridge server stopped answering: {response.status_code}")
        if response.is_error:
            return failure(f"The model failed: {' '.join(response.text.split())}")
        # The reference server writes Python's nan and inf, which are not JSON.
        reply = json.loads(re.sub(r"-?\b(nan|inf)\b", "null", response.text))
        return {"y": list(chain.from_iterable(reply["output"]))}

    def _describe(self, method: str, path: str, body: Json | None, field: str) -> Any:
        """With no time limit, since a cluster's load balancer queues a job for each question."""
        reply = self._start(method, path, body)
        if not wait([reply], _SLOW_SECONDS).done:
            logger.warning("Waiting for the UM-Bridge server to answer %s.", path)
        try:
            response = reply.result()
            if response.is_error:  # httpx's own message has the URL, with any password in it
                raise ValueError(f"{response.status_code} {response.reason_phrase}")
            return response.json()[field]
        except (httpx.HTTPError, KeyError, ValueError) as error:
            raise LimenError(f"No UM-Bridge server answers {path}: {error}") from error

    def _start(self, method: str, path: str, body: Json | None) -> Future[httpx.Response]:
        """An executor's threads would keep the process alive until the server answered."""
        reply: Future[httpx.Response] = Future()

        def send() -> None:
            try:
                reply.set_result(self._http.request(method, path, json=body))
            except Exception as error:
                reply.set_exception(error)

        threading.Thread(target=send, daemon=True).start()
        return reply


def _as_numbers(column: Json, run: Run) -> Any:
    name, categories = column["name"], column["categories"]
    return run.records.get(name) or [categories.index(run.x[name]) if categories else run.x[name]]


def _blames_the_point(response: httpx.Response) -> bool:
    absent = any(kind in response.text for kind in ("ModelNotFound", "UnsupportedFeature"))
    return response.status_code in (400, 500) and not absent
