"""Calls this package's functions. Each request and each reply is one line of JSON."""

import json
import signal
import sys
from importlib import import_module


def main() -> None:
    signal.signal(signal.SIGTERM, _exit)
    for line in sys.stdin:
        module, name, arguments = json.loads(line)
        try:
            reply = {"result": getattr(import_module(module), name)(*arguments)}
        except OSError as error:
            reply = {"error": str(error)}
        print(json.dumps(reply), flush=True)
    _exit()


def _exit(*_: object) -> None:
    """An orderly exit removes the temporary folder, and no further signal may cut that short."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit()


if __name__ == "__main__":
    main()
