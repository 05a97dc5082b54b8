"""A bet's whole life on the real app, attached to a recorder of local stand-ins for Polymarket and Kalshi."""

import pytest

from feeds.kalshi import rest
from feeds.kalshi import transport as kalshi_transport
from feeds.live.clock import Clock
from feeds.polymarket import transport as polymarket_transport
from models.rows import QuoteRow
from models.times import HOUR_NS
from storage.history import connect
from tests.servers.base import point_at, until, until_stored
from tests.servers.kalshi import ALTON, BRILL, Kalshi
from tests.servers.polymarket import Polymarket, resolved, us_game
from tests.tracker.dashboard.test_attach import TOKEN, attach, quick, recording  # noqa: F401

FEEDS = ("polymarket", "kalshi")


@pytest.fixture
async def venues(monkeypatch):
    """Brill is 57¢ to buy at Kalshi, and a little dearer at Polymarket."""
    monkeypatch.setattr(rest, "SPACING_S", 0.01)
    monkeypatch.setattr(kalshi_transport, "BOOKS_EVERY_S", 0.2)
    monkeypatch.setattr(kalshi_transport, "STATUSES_EVERY_S", 0.5)
    monkeypatch.setattr(polymarket_transport, "LIST_EVERY_S", 1.0)
    clock = Clock()
    async with Polymarket(clock) as polymarket, Kalshi(clock) as kalshi:
        point_at(monkeypatch, polymarket, kalshi)
        kalshi.start_ns, kalshi.details = clock.now_ns() + HOUR_NS // 2, {"widget_status": "none"}
        kalshi.contracts = {ticker: kalshi.contracts[ticker] for ticker in (ALTON, BRILL)}
        kalshi.tops |= {BRILL: (0.55, 0.57), ALTON: (0.42, 0.46)}
        polymarket.events.append(us_game(kalshi.start_ns))
        polymarket.prices[TOKEN] = (0.41, 0.46)
        yield polymarket, kalshi


async def test_record_attach_bet_correct_alert_hedge_restart_and_settle(using, venues, data_dir):
    """By hand: 400 at 57¢ cost 228.00, and Kalshi's fee is 400 * 0.07 * 0.57 * 0.43 = 6.86.

    Selling them at 81¢ on Polymarket brings 324.00, less its stated fee of 400 * 0.03 * 0.81 * 0.19 = 1.85.
    That locks in 324.00 - 1.8468 - 234.8628 = 87.29.
    """
    polymarket, kalshi = venues
    async with recording(data_dir, feeds=FEEDS) as first:
        for venue in FEEDS:
            await until_stored(data_dir, QuoteRow, venue=venue, selection="home", market="moneyline")
        async with using(source := await attach(data_dir)) as user:
            await user.sees("ATTACHED", "Games 1 ", "Brill")

            await user.press("b")
            await user.type(price="75c", contracts="40", venue="kalshi")
            assert "far from the market" in await user.enter() and not source.state.bets
            await user.type(price="57c")
            await user.enter()
            await user.sees("Your positions", "40 Brill")

            await user.press("4")
            await user.sees("Buy 40 Brill")
            await user.press("e")
            await user.type(contracts="400")
            await user.enter()
            await user.press("escape")
            await user.sees("400 Brill", "228.00")

            await user.press("A")
            await user.type(alert="Brill position above 85")
            await user.press("enter")
            await until(lambda: source.state.alerts.from_dashboard)
            assert not any(alert.rule for alert in source.state.alerts.raised)
            kalshi.tops |= {BRILL: (0.79, 0.82), ALTON: (0.18, 0.22)}
            await polymarket.quote(TOKEN, 0.18, 0.19)
            await user.press("6")
            await user.sees("closing your bets now makes +87.29")

            await user.press("escape", "h")
            await user.sees("Sell 400 Brill", "at 81¢ on polymarket", "+87.29")
            await user.enter()
            await user.press("escape")
            await user.sees("Level on Brill", "+87.29")

            first.stop()
            await user.sees("The recorder has stopped", "+87.29")
            async with recording(data_dir, feeds=FEEDS):
                await user.sees("ATTACHED", "Level on Brill", "+87.29")
                polymarket.events[:] = [resolved(polymarket.events[0], "0", "1")]
                for ticker, result in ((ALTON, "no"), (BRILL, "yes")):
                    kalshi.contracts[ticker] |= {"status": "finalized", "result": result}
                await user.press("4")
                await user.sees("won ", "+165.14", "lost ", "-77.85", "+87.29")

                await user.press("end", "v")
                await user.sees("edited  Buy 400 Brill", "added   Buy 40 Brill")
    with connect(data_dir) as history:
        settled = history.sql("SELECT venue, result, profit * bankroll FROM bets WHERE ground = 'user' ORDER BY ts")
        assert settled.fetchall() == [
            ("kalshi", "won", pytest.approx(165.1372)),
            ("polymarket", "lost", pytest.approx(-77.8468)),
        ]
