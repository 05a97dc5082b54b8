"""Logs in to Betfair and keeps the session alive. No reply of these calls is journalled."""

import asyncio
import ssl
from contextlib import suppress
from pathlib import Path
from typing import Final

import msgspec
from msgspec import Struct

from feeds.live.http import Http
from feeds.live.link import Link
from feeds.live.protocols import Refused, Retry
from models.errors import InplayError
from models.events import SECOND_NS

LOGIN_URL: Final = "https://identitysso.betfair.com/api"
CERT_LOGIN_URL: Final = "https://identitysso-cert.betfair.com/api"
KEEP_ALIVE_NS: Final = 600 * SECOND_NS  # the shortest sessions last 20 minutes
LOGIN_SPACING_NS: Final = 10 * SECOND_NS
SESSION_ERRORS: Final = ("INVALID_SESSION_INFORMATION", "NO_SESSION")

_BAN_NS: Final = 1200 * SECOND_NS
_CERTIFICATE: Final = "set {CERT} and {CERT_KEY} to a certificate that the account has"
_AT_BETFAIR: Final = "log in on Betfair's site to see what the account needs"
_REMEDIES: Final = {  # by the code of a refused login
    "BETTING_RESTRICTED_LOCATION": "Betfair takes no logins from the country of this computer's address",
    "STRONG_AUTH_CODE_REQUIRED": f"the account has two-step login, so a password is not enough; {_CERTIFICATE}",
    "CERT_AUTH_REQUIRED": _CERTIFICATE,
    **dict.fromkeys(("ACCOUNT_NOW_LOCKED", "ACCOUNT_ALREADY_LOCKED", "KYC_SUSPEND", "PENDING_AUTH"), _AT_BETFAIR),
}
_USUAL_REMEDY: Final = "check {USERNAME}, {PASSWORD}, {KEY} in the environment"


class _Answer(Struct, rename="camel"):
    """A reply of either kind of login, or of keep-alive."""

    status: str | None = None
    error: str | None = None
    token: str | None = None
    login_status: str | None = None
    session_token: str | None = None

    @property
    def code(self) -> str:
        return self.error or self.login_status or self.status or ""


class Session:
    def __init__(self, link: Link) -> None:
        self._link = link
        self.key = link.secret("KEY")
        self._form = {"username": link.setting("USERNAME"), "password": link.secret("PASSWORD")}
        if not self._form["username"]:
            raise Refused(f"set {link.variable('USERNAME')} in the environment")
        self._url = link.address("LOGIN_URL", LOGIN_URL)
        self.tls = self._login_tls = ssl.create_default_context()
        self._login_url = f"{self._url}/login"
        if link.setting("CERT"):
            self._login_url = f"{link.address('CERT_LOGIN_URL', CERT_LOGIN_URL)}/certlogin"
            self._login_tls = _with_certificate(link)
        self.http = Http(link, key=link.variable("KEY"))
        self._token = ""
        self._not_before_ns = self._renew_ns = 0
        self._accepted = False  # the password has worked in this run
        self._refusal: Refused | None = None
        self._turn = asyncio.Lock()
        link.resources.push_async_callback(self._log_out)

    def headers(self, token: str = "") -> dict[str, str]:
        return {"Accept": "application/json", "X-Application": self.key} | (
            {"X-Authentication": token} if token else {}
        )

    async def token(self) -> str:
        """Log in if need be. A refused password is never sent again, since a few tries lock the account."""
        async with self._turn:
            if self._refusal:
                raise self._refusal
            if not self._token:
                try:
                    self._token = await self._log_in()
                except Refused as refusal:
                    self._refusal = refusal
                    raise
            return self._token

    def expired(self, token: str) -> None:
        if token == self._token:  # else another part has already logged in again
            self._token = ""

    async def keep_alive(self) -> None:
        """Only this extends a session. Other calls don't."""
        while True:
            await self.token()
            self._link.healthy()
            await self._link.clock.sleep_until(self._renew_ns)
            token = await self.token()
            code = (await self._call(f"{self._url}/keepAlive", token=token)).code
            if code in SESSION_ERRORS:
                self.expired(token)
            elif code != "SUCCESS":
                raise Retry(f"the session could not be extended ({code or 'no reason given'})", 30.0)
            self._renew_ns = self._link.clock.now_ns() + KEEP_ALIVE_NS

    async def _log_in(self) -> str:
        link, clock = self._link, self._link.clock
        await clock.sleep_until(self._not_before_ns)
        self._not_before_ns = clock.now_ns() + LOGIN_SPACING_NS
        answer = await self._call(self._login_url, form=self._form)
        if answer.code == "SUCCESS" and (token := answer.token or answer.session_token):
            self._accepted, self._renew_ns = True, clock.now_ns() + KEEP_ALIVE_NS
            return link.hide(token)
        if answer.code == "TEMPORARY_BAN_TOO_MANY_REQUESTS":
            self._not_before_ns = clock.now_ns() + _BAN_NS
            raise Retry("Betfair has barred logins for 20 minutes")
        if self._accepted and answer.code in ("", "INTERNAL_ERROR"):  # a first answer that is unclear may be a refusal
            raise Retry("the login failed at Betfair's end")
        variables = {name: link.variable(name) for name in ("CERT", "CERT_KEY", "USERNAME", "PASSWORD", "KEY")}
        remedy = _REMEDIES.get(answer.code, _USUAL_REMEDY).format_map(variables)
        raise Refused(f"the login was refused ({answer.code or 'no reason given'}) and is not tried again; {remedy}")

    async def _log_out(self) -> None:
        if self._token:
            with suppress(InplayError, TimeoutError):
                async with asyncio.timeout(1.0):
                    await self._call(f"{self._url}/logout", token=self._token)

    async def _call(self, url: str, *, token: str = "", form: dict[str, str] | None = None) -> _Answer:
        """Failure is told in the body."""
        tls, accept = self._login_tls if form else self.tls, (400, 401, 403)
        reply = await self.http.request("POST", url, headers=self.headers(token), data=form, ssl=tls, accept=accept)
        unclear = _Answer(error=f"HTTP {reply.status}" if reply.status in accept else None)
        try:
            answer = msgspec.json.decode(reply.body, type=_Answer)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return unclear
        return answer if answer.code else unclear


def _with_certificate(link: Link) -> ssl.SSLContext:
    context, certificate = ssl.create_default_context(), link.setting("CERT")
    try:
        chain, key = (Path(name).expanduser() for name in (certificate, link.setting("CERT_KEY", certificate)))
        context.load_cert_chain(chain, key, password=lambda: "")  # with none given, OpenSSL would ask at the terminal
    except (OSError, RuntimeError):
        names = f"{link.variable('CERT')} and {link.variable('CERT_KEY')}"
        raise Refused(f"set {names} to the PEM files of the certificate and its key, with no passphrase") from None
    return context
