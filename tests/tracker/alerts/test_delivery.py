"""Alerts on their way out, to servers on this machine."""

import asyncio
import sys

import pytest
from aiohttp import web

from models.errors import InputError
from tests.servers.base import Server, until
from tests.tracker.dashboard.games import arbitrage
from tracker.alerts import delivery
from tracker.alerts.alert import Alert, SendTest
from tracker.alerts.desk import AlertDesk
from tracker.engine import Engine
from tracker.settings import Settings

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


def desk_for(data_dir, live=True, **settings):
    return AlertDesk(Settings(data_dir=str(data_dir), **settings), live=live)


def play(ticks, desk):
    engine, found = Engine(), []
    for tick in ticks:
        engine.process(tick)
        found += desk.check(engine.snapshot())
    return found


async def test_an_idea_alerts_once_and_each_leg_is_posted_with_names_as_text(server, data_dir):
    desk = desk_for(data_dir, webhook=server.url + SECRET)
    async with desk.delivering():
        (alert,) = [a for a in play(arbitrage("<!channel> @everyone"), desk) if a.signals[0].ground == "arbitrage"]
        assert alert.rings and play(arbitrage(), desk) == []
    legs = [body for body in server.posted if body["signal"]["ground"] == "arbitrage"]
    assert sorted(body["signal"]["selection"] for body in legs) == ["away", "home"]
    assert legs[0]["text"].startswith("&lt;!channel&gt; @everyone v Ants: Back")
    assert legs[0]["allowed_mentions"] == {"parse": []} and legs[0]["signal"]["ts"].startswith("2030-06-01T15:01")


async def test_a_replay_sends_only_a_test(server, data_dir):
    desk = desk_for(data_dir, live=False, webhook=server.url + SECRET)
    async with desk.delivering():
        assert play(arbitrage(), desk)
        desk.obey(SendTest())
    assert ["test" in body["text"] for body in server.posted] == [True]


async def test_failures_are_counted_without_the_address(server, monkeypatch, data_dir):
    monkeypatch.setattr(delivery, "TIMEOUT_S", 0.3)
    monkeypatch.setattr(delivery, "WAITING", 3)
    server.script[SECRET] += [web.Response(status=500), web.Response(status=307, headers={"Location": "/elsewhere"})]
    server.open.clear()
    desk = desk_for(data_dir, webhook=server.url + SECRET)
    async with desk.delivering():
        for _ in range(4):
            desk.obey(SendTest())
        assert desk.status.deliveries == (("Webhook", 0, 1, "too many alerts were waiting"),)
        await until(lambda: desk.status.deliveries[0].failed == 4)
    assert desk.status.deliveries == (("Webhook", 0, 4, "no reply in 0.3 s"),) and not server.asked("/elsewhere")


@pytest.mark.parametrize("url", ["example/s3cr3t", "file:///s3cr3t", "http://[s3cr3t"])
def test_a_bad_address_is_refused_and_not_repeated(url):
    with pytest.raises(InputError, match="webhook") as refusal:
        delivery.Webhook(url)
    assert "s3cr3t" not in str(refusal.value)


async def test_apprise_gets_only_what_rings_and_mentions_nobody(server):
    pytest.importorskip("apprise")
    phones = delivery.Phones([server.url.replace("http://", "json://") + SECRET])
    running = asyncio.create_task(phones.run())
    phones.send(Alert(0, "Ants v Bees", "untested", rings=False))
    phones.send(Alert(0, "@everyone v Bees", "Bees is 2.60 with north"))
    await until(lambda: phones.deliveries.sent)
    server.script[SECRET].append(web.Response(status=500))
    phones.send(Alert(0, "Ants v Bees", "refused"))
    await until(lambda: phones.deliveries.failed)
    running.cancel()
    (body,) = server.posted
    assert body["message"] == "Bees is 2.60 with north" and "@everyone" not in body["title"]
    with pytest.raises(InputError, match="address 1 of the notify") as refusal:
        delivery.Phones(["s3cr3t"])
    assert "s3cr3t" not in str(refusal.value) + phones.deliveries.error


def test_without_apprise_the_remedy_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(InputError, match=r"inplay-tracker\[notify\]"):
        delivery.Phones(["json://localhost"])
