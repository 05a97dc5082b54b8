import asyncio

import pytest
from aiohttp import web

from models.errors import InputError
from tests.servers.base import Server, until
from tests.tracker.dashboard.games import MARKUP, arbitrage, at
from tracker.dashboard import alerts
from tracker.dashboard.alerts import Alerts, Webhook
from tracker.engine import Engine

SECRET = "/hooks/s3cr3t"


class Hook(Server):
    def __init__(self):
        super().__init__()
        self.posted, self.open = [], asyncio.Event()
        self.open.set()

    def routes(self):
        return [web.post(SECRET, self._take)]

    async def _take(self, request):
        self.posted.append(await request.json())
        await self.open.wait()
        return web.Response(status=204)


@pytest.fixture
async def server():
    async with Hook() as hook:
        yield hook


def raised(ticks, once):
    engine, found = Engine(), []
    for tick in ticks:
        engine.process(tick)
        found += once.fresh(engine.drain(), engine)
    return found


def test_each_signal_alerts_once_however_often_it_is_played():
    once = Alerts()
    found = [alert for alert in raised(arbitrage(), once) if alert.signal.ground == "arbitrage"]
    assert [(alert.title, alert.text.split(" (")[0]) for alert in found] == [
        ("Bees v Ants", "Back Bees at 2.10"),
        ("Bees v Ants", "Back Ants at 2.10"),
    ]
    assert raised(arbitrage(), once) == []


def test_a_signal_that_ended_before_it_was_drained_is_no_alert():
    engine = Engine()
    for tick in arbitrage():
        engine.process(tick)
    assert Alerts().fresh(engine.drain(), engine) == []


async def test_the_webhook_posts_json_and_names_stay_text(server):
    async with Webhook(server.url + SECRET) as hook:
        hook.send(raised(arbitrage("<!channel> @everyone"), Alerts())[:1])
    (body,) = server.posted
    assert body["text"].startswith("&lt;!channel&gt; @everyone v Ants: Back") and body["allowed_mentions"] == {
        "parse": []
    }
    assert body["signal"]["odds"] == 2.1 and body["signal"]["ts"].startswith("2030-06-01T15:01")


async def test_failures_are_counted_without_the_address(server, monkeypatch):
    monkeypatch.setattr(alerts, "TIMEOUT_S", 0.3)
    monkeypatch.setattr(alerts, "WAITING", 3)
    server.script[SECRET] += [web.Response(status=500), web.Response(status=307, headers={"Location": "/elsewhere"})]
    server.open.clear()
    async with Webhook(server.url + SECRET) as hook:
        for _ in range(4):
            hook.say("hello")
        assert (hook.failed, hook.error) == (1, "too many alerts were waiting")
        await until(lambda: hook.failed == 4)
    assert not hook.sent and not server.asked("/elsewhere") and "s3cr3t" not in hook.error


@pytest.mark.parametrize("url", ["example/s3cr3t", "file:///s3cr3t", "http://[s3cr3t"])
def test_a_bad_address_is_refused_and_not_repeated(url):
    with pytest.raises(InputError, match="webhook") as refusal:
        Webhook(url)
    assert "s3cr3t" not in str(refusal.value)


@pytest.mark.parametrize(("keys", "bell", "rings"), [((), True, 1), ((), False, 0), (("a",), True, 0)])
async def test_a_replay_toasts_and_rings_once_and_posts_nothing(using, paused, server, keys, bell, rings):
    async with using(paused(arbitrage(MARKUP), 40), webhook=server.url + SECRET, bell=bell) as user:
        rung, playback = [], user.app.playback
        user.app.bell = lambda: rung.append(1)
        await user.press(*keys)
        for _ in range(2):
            playback.seek(at(40))
            playback.paused = False
            playback.advance(3, work_s=60)
            playback.paused = True
            await user.look()
        assert (f"{MARKUP} v Ants" in await user.look()) == (not keys)
        assert len(rung) == rings
        await user.press("5", "w")
        await until(lambda: server.posted)
    assert ["test" in body["text"] for body in server.posted] == [True]
