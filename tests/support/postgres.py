"""A real PostgreSQL in a temporary folder, on a free loopback port."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

PASSWORD = "not-a-real-secret"
# PostgreSQL refuses to run as root.
USER = "nobody" if os.geteuid() == 0 else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def programs_folder():
    """Debian keeps them off the PATH."""
    on_path = [Path(found).resolve() for found in [shutil.which("initdb")] if found]
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), *on_path]
    return found[-1].parent if found else None


class PostgresServer:
    def __enter__(self):
        self._programs, self._names, self.port = programs_folder(), count(), free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="turnkeeper-postgres-"))
        (self._folder / "password").write_text(PASSWORD)
        self._sockets = self._folder / "postgresql"
        self._sockets.mkdir()
        for folder in (self._folder, self._sockets) if USER else ():
            shutil.chown(folder, USER)
        # A locale that doesn't order by bytes, as most servers have.
        options = (
            "-E",
            "UTF8",
            "--locale=C",
            "--locale-provider=icu",
            "--icu-locale=en",
            "--no-sync",
        )
        self._run(
            "initdb",
            "data",
            "-U",
            "keeper",
            "--auth-host=password",
            "--auth-local=trust",
            "--pwfile=password",
            *options,
            check=True,
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        command = [
            self._programs / "postgres",
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-k",
            self._sockets,
        ]
        with (self._folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [*command, "-p", str(self.port)], cwd=self._folder, env={}, user=USER, stderr=log
            )
        while self._run("pg_isready", "-d", self.url("postgres")).returncode:
            assert self.process.poll() is None, (self._folder / "log").read_text()
            time.sleep(0.05)

    def stop(self):
        """Without a checkpoint, as in a crash."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def url(self, name):
        return f"postgresql://keeper:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def socket_url(self, url):
        """The same database, by a way that needs no password."""
        return (
            f"postgresql://keeper@/{url.rpartition('/')[2]}?host={self._sockets}&port={self.port}"
        )

    def new_database(self):
        self.sql(self.url("postgres"), f"CREATE DATABASE {(name := f'test{next(self._names)}')}")
        return self.url(name)

    def drop_database(self, url):
        self.sql(self.url("postgres"), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def sql(self, url, statement):
        return self._run("psql", "-XAt", "-d", url, "-c", statement, check=True).stdout.strip()

    def _run(self, program, *arguments, check=False):
        command = [self._programs / program, *arguments]
        done = subprocess.run(
            command, cwd=self._folder, env={}, user=USER, capture_output=True, text=True
        )
        assert not (check and done.returncode), done.stderr
        return done
