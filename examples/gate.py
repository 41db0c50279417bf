"""Gates an action in three calls: convene, wait and redeem. It needs only the standard library.

usage: COUNCIL_URL=http://127.0.0.1:7878 COUNCIL_TOKEN=... python3 examples/gate.py
The server runs the council, with the members of its configuration: council serve --run
"""

import http.client
import json
import os
import sys
import time
import urllib.error
import urllib.request
import uuid

URL = os.environ.get("COUNCIL_URL", "http://127.0.0.1:7878").rstrip("/")
TOKEN = os.environ["COUNCIL_TOKEN"]
ATTEMPTS = 30


class NotCleared(Exception):
    """The action must not go ahead."""


def call(path, command=None):
    """Tries again while a server or its store is away. That is safe, as every command has an id."""
    body = json.dumps(command).encode() if command else None
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    for _ in range(ATTEMPTS):
        try:
            with urllib.request.urlopen(urllib.request.Request(URL + path, body, headers), timeout=60) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            problem = error.read().decode()
            if error.code not in (502, 503, 504):
                raise NotCleared(problem) from None
        except (OSError, http.client.HTTPException) as error:
            problem = str(error)
        time.sleep(1)
    raise NotCleared(f"{URL} does not answer: {problem}")


def gate(brief):
    """Returns once brief["action"] may be carried out, by this caller and once. Otherwise it raises NotCleared."""
    thread = f"gate-{uuid.uuid4()}"
    call("/v1/commands", {"type": "convene", "threadId": thread, "id": "convene", "data": {**brief, "run": True}})
    print(f"Waiting for {URL}/#/threads/{thread}", file=sys.stderr, flush=True)

    while (record := call(f"/v1/threads/{thread}?wait=50"))["clearance"] == "pending":
        pass
    if record["clearance"] != "go":
        raise NotCleared(f"Thread {thread} is no-go.")

    # Nobody else knows this id. So if the reply is a duplicate, it is of our own attempt whose reply was lost.
    redeem = {"type": "redeem", "threadId": thread, "id": str(uuid.uuid4()), "data": {"action": brief["action"]}}
    call("/v1/commands", redeem)


if __name__ == "__main__":
    action = {"tool": "db.drop", "args": {"table": "legacy_orders"}}
    try:
        gate(
            {
                "question": "May we drop the legacy_orders table?",
                "context": "Its rows were copied to orders in March, and nothing has read it for 90 days.",
                "options": ["yes", "no"],
                "action": action,
                "ruleWithinSeconds": 3600,
            }
        )
    except NotCleared as reason:
        print(f"Keeping the table. {reason}")
        sys.exit(3)
    print(f"Dropping {action['args']['table']}.")
