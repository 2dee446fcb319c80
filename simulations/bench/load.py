"""Load on an HTTP server, from a client light enough not to be the limit. Run as a script, it serves an empty route."""

import json
import socket
import ssl
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event

from fastapi import FastAPI

from shared.children import Child, live
from shared.errors import UserError
from shared.web.serving import configure
from simulations.processes import free_port

PATH = "/v1/recommendations"
CONNECTIONS = 8


def latencies(port: int, key: str, bodies: Sequence[object], tls: ssl.SSLContext | None) -> list[float]:
    """Post each body, with `CONNECTIONS` requests under way at all times."""
    head = f"POST {PATH} HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer {key}\r\nContent-Type: application/json\r\n"
    requests = [f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode() for body in map(json.dumps, bodies)]
    seconds: list[float] = []
    waiting: deque[tuple[socket.socket, float]] = deque()

    def collect() -> socket.socket:
        connection, sent = waiting.popleft()
        _read_answer(connection)
        seconds.append(time.perf_counter() - sent)
        return connection

    with ExitStack() as stack:
        idle = [stack.enter_context(_connect(port, tls)) for _ in range(CONNECTIONS)]
        for request in requests:
            connection = idle.pop() if idle else collect()
            waiting.append((connection, time.perf_counter()))
            connection.sendall(request)
        while waiting:
            collect()
    return seconds


def _connect(port: int, tls: ssl.SSLContext | None) -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", port))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return tls.wrap_socket(connection, server_hostname="127.0.0.1") if tls else connection


def _read_answer(connection: socket.socket) -> None:
    answer = b""
    while more := connection.recv(65536):
        head, ended, body = (answer := answer + more).partition(b"\r\n\r\n")
        if ended and len(body) >= int(head.partition(b"content-length: ")[2].partition(b"\r")[0]):
            if head.startswith(b"HTTP/1.1 200") and b"highstreet-quota" not in head:
                return
            break
    raise UserError(f"a request failed: {answer[:300]!r}")


@contextmanager
def empty_server(certificate: Path | None) -> Iterator[int]:
    """The port of an app with one empty route, on the server that Highstreet runs on and with its settings."""
    child = Child(__name__, port := free_port(), certificate or "")
    try:
        while child.status is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.1)
        yield port
    finally:
        child.end()


def _serve_nothing(finish: Event) -> None:
    app = FastAPI()

    @app.post(PATH)
    async def nothing() -> dict[str, str]:
        return {}

    server = configure(app, Path(sys.argv[2]) if sys.argv[2] else None, None)
    server.config.port = int(sys.argv[1])
    server.run()


if __name__ == "__main__":
    live(_serve_nothing)
