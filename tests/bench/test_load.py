"""The load generator, against servers that misbehave on purpose. No test needs them to be fast."""

import contextlib
import json
import math
import socket
import struct
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2] / "bench/servers/load.cpp"
REQUEST = struct.Struct("QQQ")


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    program = tmp_path_factory.mktemp("load") / "load"
    subprocess.run(["clang++", "-std=c++20", SOURCE, "-o", program], check=True)
    return program


def generate(load, answer):
    """Sends 100 requests in half a second. `answer` gives a result, or None to drop one."""
    seen = []

    def serve():
        for _ in range(100):
            request, client = server.recvfrom(REQUEST.size)
            number, amount, _ = REQUEST.unpack(request)
            seen.append(amount)
            if (result := answer(number, amount)) is not None:
                server.sendto(REQUEST.pack(number, amount, result), client)

    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        threading.Thread(target=serve, daemon=True).start()
        words = ["poisson", str(server.getsockname()[1]), "0.5", "1", "200", "0.8:1", "0.2:50"]
        return subprocess.run([load, *words], capture_output=True, text=True), seen


def test_dropped_requests_are_lost_and_have_no_latency(load):
    done, seen = generate(load, lambda _, amount: 7 if amount == 1 else None)
    result = json.loads(done.stdout)
    assert set(seen) == {1, 50}
    assert seen.count(50) <= 20 <= result["lost"]
    assert result["kinds"][1]["p50_us"] == math.inf


def test_one_pause_of_the_server_delays_every_request_that_was_due_in_it(load):
    """A closed loop would have sent nothing meanwhile, and seen one slow request."""
    done, _ = generate(load, lambda number, _: time.sleep(0.45 if number == 0 else 0) or 7)
    assert json.loads(done.stdout)["kinds"][0]["p50_us"] > 100_000


def test_a_wrong_answer_is_an_error(load):
    done, _ = generate(load, lambda number, _: number)
    assert done.returncode == 1
    assert "a reply is wrong" in done.stderr


@pytest.mark.parametrize("status", [200, 500])
def test_http_requests_name_their_amount_and_need_a_good_reply(load, status):
    amounts = set()

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            with contextlib.suppress(ConnectionError):
                while line := self.rfile.readline():
                    if line.startswith(b"GET"):
                        amounts.add(int(line.split()[1].split(b"/")[2]))
                        self.wfile.write(b"HTTP/1.1 %d X\r\n\r\n7\n" % status)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        words = [f"http:{server.server_port}", "0.5", "1", "200", "0.5:1", "0.5:50"]
        done = subprocess.run([load, "poisson", *words], capture_output=True, text=True)
        server.shutdown()
    if status == 200:
        assert done.returncode == 0
        assert amounts <= {1, 50}
        assert sum(it["count"] for it in json.loads(done.stdout)["kinds"]) > 80
    else:
        assert "a reply is wrong" in done.stderr


@pytest.mark.parametrize(
    "words",
    ["", "poisson 0 1 1 100 1:1", "poisson 9 1 1 100 0.5:1", "poisson 9 1 1 x 1:1", "echo 9 -1"],
)
def test_bad_arguments_get_the_usage(load, words):
    done = subprocess.run([load, *words.split()], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("usage:")
