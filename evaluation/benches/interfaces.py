"""Times each feature through the command line, HTTP and MLLP, on a usual input and on one ten times its size.

Usage: python3 evaluation/benches/interfaces.py PATH-TO-ANAMNESIS [SEED]

A command starts cold each time, and is the median of four runs. For a server, the first request is followed by the median of three
more. Charts, files and the audit log all grow tenfold. It needs Linux and GNU time.
"""

import http.client
import json
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from string import Template

from features import FEATURES, WORDS, Feature
from samples import FILES

USUAL_AUDIT_EVENTS = 500
MEDIA_TYPES = {
    ".ndjson": "application/fhir+ndjson",
    ".hl7": "x-application/hl7-v2+er7",
    ".xml": "application/xml",
    ".csv": "text/csv",
    ".txt": "text/plain",
}
ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
Run = dict[str, str]
"""The values of one run's placeholders."""
Column = dict[str, str]
"""A cell for each feature's name."""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Site:
    def __init__(self, binary: str, folder: Path) -> None:
        self.binary, self.folder = binary, folder
        self.settings = os.environ | {"ANAMNESIS_DATA": f"{folder}/data", "ANAMNESIS_KEY_FILE": f"{folder}/key"}
        self.peaks: list[int] = []
        self.token = self.command("token --subject timing --role clinician,ingest,researcher,auditor,admin").strip()

    def command(self, line: str) -> str:
        # A child's peak starts at the size of the process that forked it, so a small program has to stand between.
        words = ["time", "--format=%M", self.binary, *shlex.split(line)]
        done = subprocess.run(words, env=self.settings, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(f"{line}: {done.stdout}{done.stderr}")
        self.peaks.append(int(done.stderr.split()[-1]))
        return done.stdout

    @contextmanager
    def serving(self) -> Iterator[int]:
        """Gives the server's process id once it is ready."""
        port, self.mllp_port = free_port(), free_port()
        words = [self.binary, "serve", "--listen", f"127.0.0.1:{port}", "--mllp", f"127.0.0.1:{self.mllp_port}"]
        with subprocess.Popen(words, env=self.settings, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                while not self.connect(port):
                    if server.poll() is not None:
                        raise RuntimeError("the server did not start")
                    time.sleep(0.002)
                yield server.pid
            finally:
                server.terminate()

    def connect(self, port: int) -> bool:
        self.connection = http.client.HTTPConnection("127.0.0.1", port)
        try:
            self.http("GET", "/readyz")
        except OSError:
            return False
        return True

    def http(self, method: str, path: str, body: bytes = b"", media_type: str = "application/json") -> str:
        self.connection.request(method, path, body or None, {"Authorization": f"Bearer {self.token}", "Content-Type": media_type})
        reply = self.connection.getresponse()
        text = reply.read().decode()
        if reply.status >= 300:
            raise OSError(f"{path}: {reply.status} {text}")
        if reply.status == 202:
            self.finish(json.loads(text))
        return text

    def finish(self, job: dict[str, str]) -> None:
        while job["state"] in ("queued", "running"):
            time.sleep(0.002)
            job = json.loads(self.http("GET", f"/v1/jobs/{job['id']}"))
        if job["state"] != "succeeded":
            raise RuntimeError(f"the job did not succeed: {job}")

    def mllp(self, message: bytes) -> str:
        with socket.create_connection(("127.0.0.1", self.mllp_port)) as line:
            line.sendall(b"\x0b" + message + b"\x1c\r")
            reply = line.recv(4096).decode()
        if "MSA|AA" not in reply:
            raise RuntimeError(f"the message was refused: {reply!r}")
        return reply

    def request(self, line: str, folder: str) -> str:
        method, path, body = (*line.split(" ", 2), "")[:3]
        if not body.startswith("@"):
            return self.http(method, path, body.encode())
        file = Path(folder, body[1:])
        if method == "MLLP":
            return self.mllp(file.read_bytes())
        return self.http(method, path, file.read_bytes(), MEDIA_TYPES[file.suffix])


def prepare(site: Site, seed: int, scale: int) -> list[Run]:
    """Writes each run's files, and fills the audit log."""
    site.command(f"order driver outbox {site.folder}")
    with site.serving():
        for _ in range(USUAL_AUDIT_EVENTS * scale):
            site.http("POST", "/v1/patients/search", b'{"identifier": "nobody"}')
    runs = []
    for run, words in enumerate(WORDS):
        folder = site.folder / str(run)
        site.command(f"generate {folder} --patients 1 --size {'usual' if scale == 1 else 'large'} --seed {seed + run}")
        number = json.loads((folder / "charts-0000.ndjson").read_text().splitlines()[0])["identifier"][0]["value"]
        for name, write in FILES.items():
            (folder / name).write_text(write(run, scale))
        note = json.dumps((folder / "note.txt").read_text())
        runs.append(words | {"run": str(run), "folder": str(folder), "number": number, "note": note})
    return runs


def milliseconds(feature: Feature, template: str, runs: list[Run], send: Callable[[str, Run], str]) -> list[float]:
    times = []
    for run in runs:
        line = Template(template).substitute(run, patient=runs[0].get("own"))
        started = time.perf_counter()
        reply = send(line, run)
        times.append(1000 * (time.perf_counter() - started))
        if feature.keeps:
            found = ID.search(reply)
            if not found:
                raise RuntimeError(f"{line}: no id in {reply}")
            run[feature.keeps] = found[0]
    return times


def figures(*values: float) -> str:
    return ", ".join(f"{value:.{int(value < 10)}f}" for value in values)


def by_command(site: Site, runs: list[Run]) -> Column:
    column = {}
    for feature in FEATURES:
        if feature.command:
            site.peaks.clear()
            times = milliseconds(feature, feature.command, runs, lambda line, _: site.command(line))
            column[feature.name] = figures(median(times), max(site.peaks) / 1024)
    return column


def by_server(site: Site, runs: list[Run]) -> Column:
    column, started = {}, time.perf_counter()
    with site.serving() as process:
        column["Start the server"] = figures(1000 * (time.perf_counter() - started))
        for feature in FEATURES:
            if feature.request:
                # Indexing that an earlier row left behind would be charged to this one.
                while not json.loads(site.http("GET", "/v1/status"))["is_idle"]:
                    time.sleep(0.05)
                first, *later = milliseconds(feature, feature.request, runs, lambda line, run: site.request(line, run["folder"]))
                column[feature.name] = figures(first, median(later))
        peak = Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0]
        column["The server's peak memory"] = f"{int(peak) / 1024:.0f} MiB"
    return column


def measure(binary: str, seed: int, scale: int, interface: Callable[[Site, list[Run]], Column]) -> Column:
    with tempfile.TemporaryDirectory() as folder:
        site = Site(binary, Path(folder))
        return interface(site, prepare(site, seed, scale))


def main() -> None:
    binary, seed = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 901
    columns = [measure(binary, seed, scale, interface) for interface in (by_command, by_server) for scale in (1, 10)]
    print("| Feature | Command: ms, peak MiB | Ten times | Server: first, warm ms | Ten times |\n|---|---|---|---|---|")
    for name in dict.fromkeys([feature.name for feature in FEATURES] + list(columns[-1])):
        print("|", " | ".join([name, *(column.get(name, "") for column in columns)]), "|")


if __name__ == "__main__":
    main()
