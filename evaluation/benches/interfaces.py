"""Times each feature through the command line, HTTP and MLLP, on a usual chart and on one ten times its size.

Usage: python3 evaluation/benches/interfaces.py PATH-TO-ANAMNESIS [SEED]
"""

import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

QUESTIONS = {
    "A typed question": "What was the last creatinine?",
    "A summary": "Summarise this patient",
    "A drug check": "Can I start clarithromycin?",
    "A narrative question": "What happened during the last admission?",
    "A question that is not understood": "Is the garden too much for her?",
}
Times = dict[tuple[str, str], list[float]]


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Site:
    def __init__(self, binary: str, folder: Path) -> None:
        self.binary = binary
        self.settings = os.environ | {"ANAMNESIS_DATA": f"{folder}/data", "ANAMNESIS_KEY_FILE": f"{folder}/key"}
        self.port, self.mllp = free_port(), free_port()
        self.token = self.run("token", "--subject", "timing", "--role", "clinician,ingest,researcher,admin").strip()

    def run(self, *arguments: str) -> str:
        return subprocess.run([self.binary, *arguments], env=self.settings, capture_output=True, text=True, check=True).stdout

    def serve(self) -> subprocess.Popen[bytes]:
        addresses = ["--listen", f"127.0.0.1:{self.port}", "--mllp", f"127.0.0.1:{self.mllp}"]
        quiet = subprocess.DEVNULL
        server = subprocess.Popen([self.binary, "serve", *addresses], env=self.settings, stdout=quiet, stderr=quiet)
        while server.poll() is None:
            try:
                self.connection = http.client.HTTPConnection("127.0.0.1", self.port)
                self.call("GET", "/readyz")
                return server
            except OSError:
                time.sleep(0.005)
        raise RuntimeError("the server did not start")

    def call(self, method: str, path: str, body: object = None, media_type: str = "application/json") -> Any:
        payload = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        self.connection.request(method, path, payload, {"Authorization": f"Bearer {self.token}", "Content-Type": media_type})
        reply = self.connection.getresponse()
        text = reply.read()
        if reply.status >= 300:
            raise OSError(f"{path}: {reply.status} {text!r}")
        return json.loads(text) if reply.getheader("Content-Type") == "application/json" else text

    def send_results(self, count: int, serial: list[int]) -> None:
        serial[0] += 1
        results = "".join(f"OBX|{n}|NM|L{n}^Test {n}^L||{n}|mmol/L|||||F\r" for n in range(1, count + 1))
        message = (
            f"MSH|^~\\&|LAB|EAST|MEM|EAST|20250301090000||ORU^R01|M{serial[0]}|P|2.5\rPID|1||7^^^EAST^MR||Timing^Tam\r"
            f"OBR|1||A{serial[0]}|P1^Panel^L|||20250301080000\r{results}"
        )
        with socket.create_connection(("127.0.0.1", self.mllp)) as line:
            line.sendall(f"\x0b{message}\x1c\r".encode())
            if b"MSA|AA" not in line.recv(4096):
                raise RuntimeError("the message was refused")


def by_command(site: Site, file: Path, chart: str, times: Times) -> None:
    times["Ingest a chart", "CLI"] = [milliseconds(partial(site.run, "ingest", str(file)))]
    commands = {name: ["ask", "-p", chart, question] for name, question in QUESTIONS.items()} | {
        "Recall": ["recall", "-p", chart, "trouble sleeping"],
        "Recall, reranked": ["recall", "--rerank", "-p", chart, "trouble sleeping"],
        "Remember": ["remember", "-p", chart, "She keeps two hens."],
        "Profile": ["profile", "-p", chart],
        "Export a patient": ["export", "patient", chart],
        "A cohort of one": ["cohort", "run", "-p", chart, "Last creatinine?"],
        "Verify the store": ["verify"],
    }
    for name, command in commands.items():
        times[name, "CLI"] = [median(milliseconds(partial(site.run, *command)) for _ in range(3))]


def by_server(site: Site, second: Path, chart: str, scale: int, times: Times) -> None:
    path = "/v1/patients/" + site.call("POST", "/v1/patients/search", {"identifier": chart})["patients"][0]["id"]
    note = {"text": "Mr. Okonjo, 71, was seen on 3 May. No chest pain. Takes metformin 500 mg twice daily. " * 20 * scale}
    calls = {name: partial(site.call, "POST", f"{path}/ask", {"question": asked}) for name, asked in QUESTIONS.items()} | {
        "Recall": partial(site.call, "POST", f"{path}/recall", {"query": "trouble sleeping"}),
        "Recall, reranked": partial(site.call, "POST", f"{path}/recall", {"query": "trouble sleeping", "rerank": True}),
        "Chat": partial(site.call, "POST", f"{path}/chat", {"message": "She has started swimming. Last potassium?"}),
        "Profile": partial(site.call, "GET", f"{path}/profile"),
        "De-identify a note": partial(site.call, "POST", "/v1/deidentify", note),
        "Code a note": partial(site.call, "POST", "/v1/code", note),
    }
    for name, call in calls.items():
        times[name, "HTTP"] = [milliseconds(call), median(milliseconds(call) for _ in range(5))]
    send = partial(site.send_results, 10 * scale, [0])
    times["A panel of results", "MLLP"] = [milliseconds(send), median(milliseconds(send) for _ in range(5))]
    upload = partial(site.call, "POST", "/v1/ingest", second.read_bytes(), "application/fhir+ndjson")
    times["Ingest a chart", "HTTP"] = [milliseconds(upload)]
    times["Erase a patient", "HTTP"] = [milliseconds(partial(site.call, "DELETE", path))]


def measure(binary: str, seed: int, size: str, scale: int) -> Times:
    times: Times = {}
    with tempfile.TemporaryDirectory() as name:
        site, files = Site(binary, Path(name)), []
        for offset in range(2):
            folder = Path(name, str(offset))
            site.run("generate", str(folder), "--patients", "1", "--size", size, "--seed", str(seed + offset))
            files.append(next(folder.iterdir()))
        chart = json.loads(files[0].read_text().splitlines()[0])["id"]
        by_command(site, files[0], chart, times)
        servers: list[subprocess.Popen[bytes]] = []
        times["Start the server", "CLI"] = [milliseconds(lambda: servers.append(site.serve()))]
        try:
            by_server(site, files[1], chart, scale, times)
        finally:
            servers[0].kill()
    return times


def main() -> None:
    binary, seed = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 901
    usual, large = measure(binary, seed, "usual", 1), measure(binary, seed, "large", 10)
    print("| Feature | Through | Usual: first, warm (ms) | Ten times: first, warm (ms) |\n|---|---|---|---|")
    for key in sorted(usual):
        cells = [", ".join(f"{figure:.{int(figure < 10)}f}" for figure in times[key]) for times in (usual, large)]
        print("|", " | ".join([*key, *cells]), "|")


if __name__ == "__main__":
    main()
