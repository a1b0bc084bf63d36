"""Headless Chromium, driven over its debugging pipe."""

import json
import os
import subprocess

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


class Browser:
    def __init__(self, profile):
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        words = ["chromium", "--headless", *QUIET.split(), "--disable-sync", *sandbox, f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", *words, "--remote-debugging-pipe"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.events, self.pending, self.calls, self.session = [], b"", 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.pending:
            chunk = self.process.stdout.read1()
            assert chunk, "Chromium ended"
            self.pending += chunk
        text, _, self.pending = self.pending.partition(b"\0")
        self.events.append(json.loads(text))
        return self.events[-1]

    def send(self, method, **params):
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()

    def call(self, method, **params):
        self.send(method, **params)
        while (message := self.receive()).get("id") != self.calls:
            pass
        return message["result"]

    def open(self, path, width):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self.call("Page.navigate", url=path.as_uri())
        while not self.evaluate("location.protocol == 'file:' && document.readyState == 'complete'"):
            pass

    def evaluate(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def heard(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def close(self):
        self.session = {}
        self.send("Browser.close")
        self.process.communicate(timeout=60)
