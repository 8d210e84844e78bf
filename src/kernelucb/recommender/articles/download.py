"""Download one feed, within limits on time, size and redirects."""

import functools
import multiprocessing
import os
import ssl
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from email.utils import mktime_tz, parsedate_tz
from importlib.metadata import version
from multiprocessing.pool import ThreadPool
from netrc import NetrcParseError, netrc
from typing import Any, NamedTuple
from urllib.request import getproxies

import httpx2

MOST_SECONDS = 20.0  # for the whole download, however steadily it drips
MOST_BYTES = 10_000_000  # when unpacked
_MOST_REDIRECTS = 5
_LONGEST_RETRY = 30 * 86400.0  # seconds for which a server's Retry-After is honoured
_ACCEPT = "application/atom+xml, application/rss+xml, application/xml;q=0.9, */*;q=0.5"
_PROBLEMS: dict[Any, str] = {  # the first that fits the error, or one of its causes, is used
    (multiprocessing.TimeoutError, httpx2.TimeoutException): "it took more than {seconds:g} s",
    httpx2.InvalidURL: "its address is not valid",
    httpx2.ProxyError: "the proxy refuses it",
    ssl.SSLError: "its secure connection failed",
    httpx2.ConnectError: "its server{or_proxy} cannot be reached",
    Exception: "its server's answer is broken or cut short",
}
_tls = functools.cache(ssl.create_default_context)


class FeedError(Exception):
    """Why a feed was skipped, in words that follow its address.

    `retry_at` is the time before which its server has asked not to be called again.
    """

    def __init__(self, problem: str, retry_at: float = 0.0) -> None:
        super().__init__(problem)
        self.retry_at = retry_at


class Validators(NamedTuple):
    """What the server said about the last copy, so that it need not send the same one again."""

    etag: str | None = None
    modified: str | None = None


class Document(NamedTuple):
    """A feed's bytes. `url` is where they came from, after any redirects."""

    body: bytes
    url: str
    charset: str | None  # as the server declares it
    validators: Validators


def download(url: str, known: Validators) -> Document | None:
    """Return the feed, or None if it has not changed. Any failure raises FeedError.

    Nothing can interrupt the look-up of a name, so the work has a thread that can be left behind.
    """
    try:
        with ThreadPool(1) as pool:
            return pool.apply_async(_get, (url, known)).get(MOST_SECONDS)
    except FeedError:
        raise
    except Exception as error:  # those of SOCKS, TLS and host names are not the client's own
        causes = list(_causes(error))
        problem = next(
            text for kind, text in _PROBLEMS.items() if any(isinstance(c, kind) for c in causes)
        )
        or_proxy = ", or the proxy," if getproxies().keys() & {"http", "https", "all"} else ""
        raise FeedError(problem.format(seconds=MOST_SECONDS, or_proxy=or_proxy)) from error


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _get(url: str, known: Validators) -> Document | None:
    """Redirects are followed here, since the client would read their bodies whatever their size."""
    headers = {
        "User-Agent": f"kernelucb/{version('kernelucb')}",
        "Accept": _ACCEPT,
        "Accept-Encoding": "gzip, deflate",
        "If-None-Match": known.etag,
        "If-Modified-Since": known.modified,
    }
    sent = {name: value for name, value in headers.items() if value}
    request = httpx2.Request("GET", url, headers=httpx2.Headers(sent, "utf-8"))
    with _client() as client:
        for _ in range(_MOST_REDIRECTS + 1):
            if request.url.scheme not in ("http", "https"):
                raise FeedError("it leads to an address that is not http or https")
            with closing(client.send(request, stream=True, auth=_login(request.url))) as response:
                if response.next_request is None:
                    return _document(response)
                request = response.next_request
    raise FeedError(f"it redirects more than {_MOST_REDIRECTS} times")


def _client() -> httpx2.Client:
    """It takes its proxies from the environment, where GNOME writes socks:// for SOCKS 5."""
    for name in os.environ.keys() & {"all_proxy", "ALL_PROXY"}:
        os.environ[name] = os.environ[name].replace("socks://", "socks5://")
    try:
        return httpx2.Client(verify=_tls(), timeout=MOST_SECONDS)
    except (httpx2.InvalidURL, ValueError) as error:
        advice = "correct ALL_PROXY, HTTP_PROXY or HTTPS_PROXY"
        raise FeedError(f"a proxy's address is not valid; {advice}") from error


def _login(url: httpx2.URL) -> tuple[str, str] | None:
    """What .netrc has for this very host. Its `default` login would go to every feed's server."""
    if not url.userinfo and url.host != "default":
        with suppress(OSError, NetrcParseError, KeyError):
            user, _, password = netrc(os.environ.get("NETRC")).hosts[url.host]
            return user, password
    return None


def _document(response: httpx2.Response) -> Document | None:
    if response.status_code == 304:
        return None
    if not response.is_success:
        problem = f"its server answers with status {response.status_code}"
        raise FeedError(problem, _retry_at(response))
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MOST_BYTES:
            raise FeedError(f"it is larger than {MOST_BYTES // 10**6} MB")
    given = (response.headers.get(name, "") for name in ("ETag", "Last-Modified"))
    validators = Validators(*(value if value.isprintable() else None for value in given))
    return Document(bytes(body), str(response.url), response.charset_encoding, validators)


def _retry_at(response: httpx2.Response) -> float:
    """Retry-After holds a number of seconds, or a date. Anything else means no wait."""
    value = response.headers.get("Retry-After", "").strip()
    now = time.time()
    if value.isdecimal():
        return now + min(float(value), _LONGEST_RETRY)
    date = parsedate_tz(value)
    return min(mktime_tz(date), now + _LONGEST_RETRY) if date and date[0] < 9999 else 0.0
