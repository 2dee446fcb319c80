"""Envelopes as Flower records, and Flower's HTTP clients on our terms."""

import ssl
from collections.abc import Sequence
from typing import Any, TypeVar

import httpx
from flwr.app import ConfigRecord, RecordDict
from flwr.supercore.protobuf.client import ProtobufClient, ProtobufClientInterceptor
from flwr.supercore.retry import RetryInvoker, exponential

from shared.federation.flower.fleet import PART_BYTES
from shared.federation.protocol import Envelope

C = TypeVar("C", bound=ProtobufClient)


def to_content(envelope: Envelope) -> RecordDict:
    """One record for each part of the body, since Flower sends a record in one HTTP request."""
    content = RecordDict()
    for part, start in enumerate(range(0, max(len(envelope.body), 1), PART_BYTES)):
        body = envelope.body[start : start + PART_BYTES]
        content[str(part)] = ConfigRecord(
            {"version": envelope.version, "kind": envelope.kind, "part": part, "body": body}
        )
    return content


def from_content(content: RecordDict) -> Envelope:
    """The envelope in `content`. Anything else reads as an empty one, which both sides turn down."""
    try:
        parts: list[Any] = [content[str(part)] for part in range(len(content))]
        return Envelope(str(parts[0]["kind"]), b"".join(part["body"] for part in parts), parts[0]["version"])
    except (LookupError, TypeError):
        return Envelope("", b"")


def connect(
    kind: type[C], url: str, ca: bytes | None, interceptors: Sequence[ProtobufClientInterceptor] = (), tries: int = 3
) -> C:
    """A client that talks to `url` alone, trusting `ca` or else the public authorities.

    Flower's own set-up follows redirects and proxies, retries for ever, and signals the process when it is refused.
    """
    trust = ssl.create_default_context(cadata=ca.decode()) if ca else httpx.create_ssl_context()
    retry = RetryInvoker(exponential, httpx.TransportError, max_tries=tries, max_time=None)
    client = kind(url, interceptors=interceptors, verify=trust, retry_invoker=retry)
    client.close()
    # A connection is dropped before Uvicorn's 5 s are up, so that no request meets one that is closing.
    client._client = httpx.Client(verify=trust, timeout=30, trust_env=False, limits=httpx.Limits(keepalive_expiry=4))
    client._client.event_hooks = {"response": [_untie]}
    return client


def _untie(response: httpx.Response) -> None:
    """An answer and its stream are a cycle, which would keep both bodies in memory until the next full collection."""
    response.read()
    response.stream = httpx.ByteStream(b"")


def one_line(error: httpx.HTTPError) -> str:
    return str(error).partition("\n")[0] or type(error).__name__


def pause_after(quiet_seconds: float, shortest: float, longest: float) -> float:
    """How long to wait before the next poll: briefly while messages flow, and never long beside the wait so far."""
    return min(max(quiet_seconds / 8, shortest), longest)
