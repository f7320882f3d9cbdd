"""Calls this package's functions. Each request and each reply is one line of JSON."""

import json
import signal
import sys
from importlib import import_module


def main() -> None:
    # An orderly exit removes the temporary folder.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    for line in sys.stdin:
        module, name, arguments = json.loads(line)
        try:
            reply = {"result": getattr(import_module(module), name)(*arguments)}
        except OSError as error:
            reply = {"error": str(error)}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
