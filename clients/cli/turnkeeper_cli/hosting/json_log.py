"""Logs for a collector: one JSON object a line."""

import json
import logging
import traceback

from turnkeeper_protocol.wire import timestamp


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for ours in ("turnkeeper_server", "turnkeeper_cli"):
        logging.getLogger(ours).setLevel(logging.INFO)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": timestamp(int(record.created * 1000)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "facts", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # Where it happened, but not its message, which may quote a prompt.
            frames = traceback.extract_tb(error.__traceback__)
            line["exception"] = type(error).__name__
            line["stack"] = [f"{each.filename}:{each.lineno}" for each in frames]
        return json.dumps(line)
