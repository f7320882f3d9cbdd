"""Runs a command as if on another machine. Nothing outside its own processes changes.

python simulated_host.py [--without-landlock] [--as-nobody FOLDER...] -- COMMAND...
"""

import ctypes
import os
import pwd
import struct
import subprocess
import sys
from pathlib import Path

libc = ctypes.CDLL(None, use_errno=True)
SSH_INCLUDES = Path("/etc/ssh/ssh_config.d")


def without_landlock():
    """A seccomp filter answers `landlock_create_ruleset` as a kernel without it does."""
    steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50000 | 38), (6, 0, 0, 0x7FFF0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    assert libc.prctl(38, 1, 0, 0, 0) == 0
    assert libc.prctl(22, 2, program, 0, 0) == 0


def as_nobody(folders):
    """Under mounts of its own, in which it can reach these folders and ssh includes root's file."""
    assert libc.unshare(0x20000) == 0
    mount("--make-rprivate", "/")
    opened = {each: os.open(each, os.O_PATH) for each in folders}
    for folder, descriptor in opened.items():
        for parent in reversed(folder.parents):
            if parent.exists() and not parent.stat().st_mode & 1:
                mount("-t", "tmpfs", "-o", "mode=755", "none", parent)
        if not folder.exists():
            folder.mkdir(parents=True)
            mount("--no-canonicalize", "--bind", f"/proc/{os.getpid()}/fd/{descriptor}", folder)
    mount("-t", "tmpfs", "-o", "mode=755", "none", SSH_INCLUDES)
    (SSH_INCLUDES / "site.conf").write_text("ConnectTimeout 7\n")
    nobody = pwd.getpwnam("nobody")
    os.chdir(Path.cwd())
    os.setgroups([])
    os.setgid(nobody.pw_gid)
    os.setuid(nobody.pw_uid)


def mount(*arguments):
    subprocess.run(["/bin/mount", *arguments], check=True)


split = sys.argv.index("--")
options, command = sys.argv[1:split], sys.argv[split + 1 :]
if "--as-nobody" in options:
    as_nobody([Path(each).resolve() for each in options[options.index("--as-nobody") + 1 :]])
if "--without-landlock" in options:
    without_landlock()
os.execv(command[0], command)
