"""Signs requests to Kalshi with the user's private key, which never leaves this process."""

from base64 import b64encode
from pathlib import Path
from urllib.parse import urlsplit

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ed25519, padding, rsa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from feeds.live.link import Link
from feeds.live.protocols import Refused
from models.times import MILLISECOND_NS


class Signer:
    def __init__(self, link: Link) -> None:
        self._clock, self._id = link.clock, link.secret("KEY")
        variable = link.variable("KEY_FILE")
        try:  # no message repeats the setting, which may be the key itself, pasted in by mistake
            with Path(link.setting("KEY_FILE")).expanduser().open("rb") as file:
                key = load_pem_private_key(file.read(1 << 16), password=None)
        except (OSError, RuntimeError):
            raise Refused(f"set {variable} to the path of the private key's file; it can't be read") from None
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, rsa.RSAPrivateKey | ed25519.Ed25519PrivateKey):
            raise Refused(f"the file in {variable} is not an RSA or Ed25519 private key in PEM form with no passphrase")
        self._key = key

    def headers(self, url: str) -> dict[str, str]:
        """For one GET or handshake. The signature covers the time and the path, without host or query."""
        stamp = str(self._clock.now_ns() // MILLISECOND_NS)
        text = f"{stamp}GET{urlsplit(url).path}".encode()
        if isinstance(self._key, rsa.RSAPrivateKey):
            signature = self._key.sign(text, padding.PSS(padding.MGF1(SHA256()), salt_length=32), SHA256())
        else:
            signature = self._key.sign(text)
        return {
            "KALSHI-ACCESS-KEY": self._id,
            "KALSHI-ACCESS-TIMESTAMP": stamp,
            "KALSHI-ACCESS-SIGNATURE": b64encode(signature).decode(),
        }
