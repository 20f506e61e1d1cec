"""The key-value server that KV_SERVER names, as its clients see it."""

import os
import random
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

SERVER = os.environ["KV_SERVER"]
TIMEOUT = 300


@contextmanager
def serving(folder, *options, **environment):
    command = [SERVER, "--port", "0", *options, folder]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | environment
    ) as server:
        try:
            address, port = server.stdout.readline().split()[-1].split(":")
            assert address == "127.0.0.1"
            yield int(port)
            assert server.poll() is None
        finally:
            server.kill()


@pytest.fixture
def port(tmp_path):
    with serving(tmp_path / "a db") as number:
        yield number


def run(program, port, *words, given=b""):
    command = [program, "-h", "127.0.0.1", "-p", str(port), *words]
    return subprocess.run(command, input=given, capture_output=True, check=True, timeout=TIMEOUT)


def cli(port, *words, given=b""):
    return run("redis-cli", port, *words, given=given).stdout.decode().strip().split("\n")


def exchange(port, *parts):
    with socket.create_connection(("127.0.0.1", port), TIMEOUT) as client:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for part in parts:
            client.sendall(part)
        client.shutdown(socket.SHUT_WR)
        return client.makefile("rb").read()


def encode(*words):
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(it), it) for it in words)


def test_reads_writes_and_scans(port):
    assert cli(port, "ping") == ["PONG"]
    assert cli(port, "SET", "b", "two words") == ["OK"]
    assert cli(port, "MSET", "a", "1", "c", "3", "ca", "4") == ["OK"]
    assert cli(port, "GET", "b") == ["two words"]
    assert cli(port, "--no-raw", "GET", "none") == ["(nil)"]
    assert cli(port, "MGET", "a", "none", "c") == ["1", "", "3"]
    assert cli(port, "RANGE", "b", "ca") == ["b", "two words", "c", "3"]
    assert cli(port, "RANGE", "", "z", "1") == ["a", "1"]
    assert cli(port, "--no-raw", "RANGE", "z", "a") == ["(empty array)"]
    assert cli(port, "KEYS", "c*") == ["c", "ca"]
    assert cli(port, "KEYS", "[ab]") == ["a", "b"]
    assert cli(port, "DEL", "a", "a", "none") == ["1"]
    assert cli(port, "EXISTS", "a", "b", "c") == ["2"]
    assert cli(port, "DBSIZE") == ["3"]


def test_a_large_binary_value_survives_a_kill(tmp_path):
    value = random.Random(1).randbytes(5 << 20)
    with serving(tmp_path) as port:
        assert cli(port, "-x", "SET", "blob", given=value) == ["OK"]
    with serving(tmp_path) as port:
        assert run("redis-cli", port, "GET", "blob").stdout == value + b"\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["FLY"], "unknown command 'fly'"),
        (["a\r\n+OK"], "unknown command 'a  +ok'"),
        (["GET"], "wrong number of arguments for 'get' command"),
        (["MSET", "a", "1", "b"], "a key has no value"),
        (["RANGE", "a", "b", "-1"], "value is not an integer or out of range"),
    ],
)
def test_a_wrong_command_gets_an_error(port, words, message):
    assert cli(port, *words) == [f"ERR {message}"]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (b"*x\r\n", b"invalid length"),
        (b"*1\r\n$-5\r\n", b"invalid length"),
        (b"*99999999999999999999\r\n", b"invalid length"),
        (b"*1\r\n:1\r\n", b"expected '$'"),
        (b"*1\r\n\r\n", b"expected '$'"),
        (b"*1\r\n$2\r\nPING\r\n", b"a string is longer than its length says"),
        (b"*9999999\r\n", b"a command has more than 65536 words"),
        (b"*1\r\n$9999999999\r\n", b"a command is larger than 16 MiB"),
        (encode(b"MSET", b"a", b"x" * (16 << 20)), b"a command is larger than 16 MiB"),
        (b"x" * 100_000, b"a line is longer than 64 KiB"),
    ],
    ids=lambda value: ascii(value[:16]),
)
def test_a_malformed_or_huge_request_gets_an_error(port, request_, message):
    assert (
        exchange(port, b"PING\r\n" + request_) == b"+PONG\r\n-ERR Protocol error: %s\r\n" % message
    )
    assert cli(port, "PING") == ["PONG"]


def test_a_huge_reply_is_refused(port):
    assert cli(port, "-x", "SET", "a", given=b"x" * (8 << 20)) == ["OK"]
    assert cli(port, "MGET", *["a"] * 9) == ["ERR the reply is larger than 64 MiB"]


def test_requests_may_be_split_anywhere_and_cut_short(port):
    whole = encode(b"SET", b"k", b"\r\n") + b"\r\n*0\r\nGET k\n" + encode(b"SET", b"k", b"no")[:-3]
    assert exchange(port, *(bytes([byte]) for byte in whole)) == b"+OK\r\n$2\r\n\r\n\r\n"


@pytest.mark.parametrize(
    ("options", "environment"),
    [
        (["--workers", "1"], {}),
        (["--workers", "3", "--quantum-us", "1"], {"NUDGE_BACKEND": "epoll"}),
        (["--no-preemption"], {}),
    ],
)
def test_many_clients_write_while_others_scan(tmp_path, options, environment):
    """Enough is written to make the engine's own thread flush, under the locks that tasks take."""

    def benchmark(words):
        done = run("redis-benchmark", port, "-q", "-r", "500", *words.split())
        assert b"requests per second" in done.stdout
        assert not done.stderr

    with serving(tmp_path, *options, **environment) as port, ThreadPoolExecutor() as pool:
        loads = ["-n 20000 -d 500 -t set,get", "-n 4000 -P 16 -t ping,mset", "-n 100 -c 4 DBSIZE"]
        list(pool.map(benchmark, loads))
        assert cli(port, "DBSIZE") == ["500"]


def test_bad_options_are_named(tmp_path, port):
    (tmp_path / "file").touch()
    for words, message in [
        (["--port", "70000", "db"], "--port takes a number from 0 to 65535"),
        (["--bind", "nowhere", "db"], "'nowhere' is not an IPv4 address"),
        (["--port", str(port), "db"], "Address already in use"),
        (["--port", "0", "file/db"], "Not a directory"),
        ([], "usage: nudge-kv"),
    ]:
        done = subprocess.run(
            [SERVER, *words], cwd=tmp_path, capture_output=True, text=True, timeout=TIMEOUT
        )
        assert done.returncode > 0
        assert message in done.stderr
