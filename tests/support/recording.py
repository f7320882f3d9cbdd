"""Reads the file in which the scripted agent records its messages."""

import json


class Recording:
    """What the scripted agent was sent, over all its processes."""

    def __init__(self, file):
        self.file = file

    def of(self, method):
        lines = self.file.read_text().splitlines() if self.file.exists() else []
        return [each for each in map(json.loads, lines) if each.get("method") == method]

    @property
    def prompts(self):
        return [each["params"]["prompt"][0]["text"] for each in self.of("session/prompt")]
