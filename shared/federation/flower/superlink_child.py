"""The SuperLink's process: Flower's own server, and a thread that takes the parent's commands from a pipe.

The pipe closes when the parent ends in any way, and this process ends with it.
"""

import gc
import json
import logging
import os
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import TextIO

import httpx
from flwr.proto.control_pb2 import ListNodesRequest, RegisterNodeRequest, UnregisterNodeRequest
from flwr.proto.node_pb2 import NodeInfo
from flwr.supercore.constant import NodeStatus
from flwr.supercore.control.control_http_client import ControlHttpClient
from flwr.superlink import main as application
from flwr.superlink.cli.flower_superlink import flower_superlink

from shared.errors import UserError
from shared.federation.flower.fleet import PREFIX
from shared.federation.flower.middleware import arranged
from shared.federation.flower.wire import connect, one_line

START_SECONDS = 120


class Commands:
    def __init__(self, address: str, ca: bytes) -> None:
        self._control = connect(ControlHttpClient, f"https://{address}", ca, tries=1)

    def wait_until_up(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while True:
            try:
                self._nodes()
                return
            except httpx.ConnectError as error:
                if time.monotonic() > deadline or "CERTIFICATE_VERIFY_FAILED" in str(error):
                    raise
                time.sleep(0.1)

    def register(self, key: str) -> int:
        for node in self._nodes():
            if node.public_key == key.encode():
                if node.status == NodeStatus.UNREGISTERED:
                    raise UserError("this node key belonged to a shop that was removed")
                return node.node_id
        try:
            return self._control.RegisterNode(RegisterNodeRequest(public_key=key.encode())).node_id
        except httpx.HTTPStatusError as error:
            raise UserError("the SuperLink takes only node keys on a NIST curve") from error

    def unregister(self, node_id: int) -> None:
        if any(node.node_id == node_id and node.status != NodeStatus.UNREGISTERED for node in self._nodes()):
            self._control.UnregisterNode(UnregisterNodeRequest(node_id=node_id))

    def online(self) -> list[int]:
        return [node.node_id for node in self._nodes() if node.status == NodeStatus.ONLINE]

    def _nodes(self) -> list[NodeInfo]:
        return list(self._control.ListNodes(ListNodesRequest()).nodes_info)


def obey(commands: Commands, answers: TextIO) -> None:
    try:
        for line in sys.stdin:
            name, *arguments = json.loads(line)
            try:
                answer = {"result": getattr(commands, name)(*arguments)}
            except UserError as error:
                answer = {"error": str(error), "status": error.status}
            except httpx.HTTPError as error:
                answer = {"error": f"the SuperLink does not answer: {one_line(error)}", "status": 503}
            print(json.dumps(answer), file=answers, flush=True)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def main(address: str, certificate: str, key: str, ca: str) -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # whatever Flower prints goes to the log
    # An agent that is turned away says so itself. Here each retry would add a line, with its key, for ever.
    logging.getLogger("flwr").addFilter(lambda record: PREFIX not in record.getMessage())
    threading.Thread(target=obey, args=[Commands(address, Path(ca).read_bytes()), answers], daemon=True).start()
    host, port = address.split(":")
    sys.argv = [
        "flower-superlink",
        *("--host", host, "--port", port, "--isolation", "process", "--enable-supernode-auth"),
        *("--ssl-certfile", certificate, "--ssl-keyfile", key, "--ssl-ca-certfile", ca),
    ]
    stack = arranged(application._get_middleware())
    application._get_middleware = lambda: stack
    gc.freeze()  # or each full collection goes through all that was imported
    flower_superlink()


if __name__ == "__main__":
    main(*sys.argv[1:])
