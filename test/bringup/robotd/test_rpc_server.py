import asyncio
import json
import stat

import pytest

from microduck_bringup.robotd import protocol
from microduck_bringup.robotd.rpc_server import RpcServer

METHODS = {
    "robot.move": (protocol.MoveParams, lambda params: params.vx),
    "robot.slow": (protocol.NoParams, lambda _: asyncio.sleep(0.02, "late")),
    "robot.subscribe": (protocol.SubscribeParams, lambda _: True),
}


def request(method, number=1, **params):
    line = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
    return json.dumps(line).encode() + b"\n"


@pytest.fixture
def talk(tmp_path):
    def run(conversation):
        async def serving():
            server, path = RpcServer(METHODS, lambda *_: None), tmp_path / "s"
            async with server.listening(path):
                assert stat.S_IMODE(path.stat().st_mode) == 0o600
                found = await conversation(server, lambda: asyncio.open_unix_connection(path))
            assert not path.exists()
            return found

        return asyncio.run(asyncio.wait_for(serving(), 30))

    return run


def answers_to(talk, data):
    async def conversation(_server, connect):
        reader, writer = await connect()
        writer.write(data)
        writer.write_eof()
        return [json.loads(line) async for line in reader]

    return talk(conversation)


@pytest.mark.parametrize(
    ("line", "code", "named"),
    [
        (b"walk\n", -32700, "malformed"),
        (b'"\xff"\n', -32700, ""),
        (b"[" * 60_000 + b"\n", -32700, ""),
        (request("robot.move", vx=float("nan")), -32700, ""),
        (b"[1]\n", -32600, "object"),
        (b'{"id": 1, "method": "robot.move"}\n', -32600, "jsonrpc"),
        (b"x" * 3_000_000 + b"\n", -32600, "over 65536 bytes"),
        (request("robot.sound"), -32601, "robot.sound is not served"),
        (request("robot.move", wz=1), -32602, "wz"),
        (request("robot.move", vx="fast"), -32602, "vx"),
        (request("robot.subscribe", hz=-1), -32602, "hz"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_line_gets_one_error_and_the_next_is_served(talk, line, code, named):
    refusal, answer = answers_to(talk, line + request("robot.move", "next", vx=1))
    assert refusal["error"]["code"] == code
    assert named in refusal["error"]["message"]
    assert answer == {"jsonrpc": "2.0", "id": "next", "result": 1.0}


def test_lines_are_answered_in_order_and_notifications_never(talk):
    notifications = request("robot.move", None) + request("robot.sound", None) + b"\r\n"
    lines = request("robot.slow", 0) + notifications + request("robot.move", 2).strip()
    assert [answer["id"] for answer in answers_to(talk, lines)] == [0, 2]


def test_a_slow_reader_gets_gaps_and_holds_up_nobody(talk):
    async def conversation(server, connect):
        (slow, slow_end), (quick, _) = ends = [await connect(), await connect()]
        for reader, writer in ends:
            writer.write(request("robot.subscribe"))
            await reader.readline()
        slow_end.transport.pause_reading()
        for number in range(300):
            server.broadcast([number, "x" * 1000])
            assert json.loads(await quick.readline())["params"][0] == number
        slow_end.transport.resume_reading()
        numbers = []
        while 300 not in numbers:
            server.broadcast([300])
            numbers.append(json.loads(await slow.readline())["params"][0])
        return numbers

    assert 1 < len(talk(conversation)) < 60
