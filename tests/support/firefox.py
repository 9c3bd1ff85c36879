"""Drives a stock Firefox through WebDriver BiDi, which needs no driver program."""

import json
import re
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from testbed.service import eventually

_WAYS = "Down", "Up"
_SHOWN = """(path) => {
  const found = document.evaluate(path, document, null, XPathResult.ORDERED_NODE_ITERATOR_TYPE);
  for (let node; (node = found.iterateNext()); ) {
    if (!node.checkVisibility()) continue;
    node.scrollIntoView({ block: "center" });
    return node;
  }
}"""


class Firefox:
    """Elements are found by XPath, and waited for. Clicks and keys are the browser's real ones."""

    def __init__(self, socket):
        self._socket, self.faults = socket, []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def click(self, path):
        origin = {"type": "element", "element": self._find(path)}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        self._act("pointer", [move, *({"type": f"pointer{way}", "button": 0} for way in _WAYS)])

    def type(self, path, text):
        self._call("(field) => (field.focus(), field.select())", self._find(path))
        self._act("key", [{"type": f"key{way}", "value": key} for key in text for way in _WAYS])

    def choose_file(self, file):
        field = self._find("//input[@type='file']")
        self._send("input.setFiles", context=self._context, element=field, files=[str(file)])

    def text(self, path):
        return self._call("(node) => node.innerText", self._find(path))["value"]

    def _find(self, path):
        def shown():
            return self._call(_SHOWN, {"type": "string", "value": path}).get("sharedId")

        return {"sharedId": eventually(shown)}

    def _call(self, function, argument):
        """Gives nothing while the page is being left."""
        call = {"functionDeclaration": function, "arguments": [argument], "awaitPromise": True}
        reply = self._send("script.callFunction", False, target={"context": self._context}, **call)
        return reply.get("result", {})

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self._context, actions=[source])

    def _send(self, method, must_succeed=True, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(120)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.faults.append(message["params"]["text"])
        assert message["type"] == "success" or not must_succeed, message
        return message.get("result", {})


@contextmanager
def started(program, folder):
    (profile := folder / "profile").mkdir()
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with (log := folder / "firefox.log").open("w") as stream:
        process = subprocess.Popen(command, stdout=stream, stderr=stream)
    try:
        address = eventually(lambda: re.search(r"ws://\S+(?=\s)", log.read_text()))[0]
        with connect(f"{address}/session", proxy=None) as socket:
            yield Firefox(socket)
    finally:
        process.terminate()
        process.wait()
