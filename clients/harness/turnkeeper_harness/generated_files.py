"""Small files that the harness makes for an agent to read."""

import hashlib
import tempfile
from pathlib import Path


def file_with(content: bytes, scratch: Path, suffix: str = "") -> Path:
    """Named by its content, so that all agents share it. One that was changed is mended."""
    scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder := scratch / "generated").mkdir(mode=0o700, exist_ok=True)
    file = folder / f"{hashlib.sha256(content).hexdigest()[:32]}{suffix}"
    if not file.exists() or file.read_bytes() != content:
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
            draft.write(content)
        Path(draft.name).replace(file)
    return file
