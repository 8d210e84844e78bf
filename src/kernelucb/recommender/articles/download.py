"""Download one feed, within limits on time, size and redirects."""

import asyncio
import functools
import os
import ssl
import time
from collections.abc import Iterator
from contextlib import aclosing, suppress
from email.utils import mktime_tz, parsedate_tz
from http.cookiejar import CookieJar
from importlib.metadata import version
from netrc import NetrcParseError
from typing import NamedTuple
from urllib.request import getproxies, proxy_bypass

import httpx2

MOST_SECONDS = 20.0  # for the whole download, however steadily it drips
MOST_BYTES = 10_000_000  # when unpacked
_MOST_REDIRECTS = 5
_LONGEST_RETRY = 30 * 86400.0  # seconds for which a server's Retry-After is honoured
_ACCEPT = "application/atom+xml, application/rss+xml, application/xml;q=0.9, */*;q=0.5"
_PROBLEMS = {  # the first that fits the error, or one of its causes, is used
    TimeoutError: "it took more than {seconds:g} s",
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
    """Return the feed, or None if it has not changed. Any failure raises FeedError."""
    try:
        return asyncio.run(_get(url, known))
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


async def _get(url: str, known: Validators) -> Document | None:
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
    cookies = CookieJar()
    async with asyncio.timeout(MOST_SECONDS):
        for _ in range(_MOST_REDIRECTS + 1):
            if request.url.scheme not in ("http", "https"):
                raise FeedError("it leads to an address that is not http or https")
            async with (
                _client(request.url, cookies) as client,
                aclosing(await client.send(request, stream=True)) as response,
            ):
                if response.next_request is None:
                    return await _document(response)
                request = response.next_request
    raise FeedError(f"it redirects more than {_MOST_REDIRECTS} times")


def _client(url: httpx2.URL, cookies: CookieJar) -> httpx2.AsyncClient:
    """With the one proxy that applies, so that a variable for other addresses cannot stop it."""
    proxies = {} if proxy_bypass(url.netloc.decode()) else getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if proxy:
        proxy = proxy.replace("socks://", "socks5://") if "://" in proxy else f"http://{proxy}"
    login = None
    if not url.userinfo:
        with suppress(OSError, NetrcParseError):
            login = httpx2.NetRCAuth(os.environ.get("NETRC"))
    try:
        return httpx2.AsyncClient(
            auth=login, cookies=cookies, verify=_tls(), proxy=proxy, timeout=None, trust_env=False
        )
    except (httpx2.InvalidURL, ValueError) as error:
        advice = "correct ALL_PROXY, HTTP_PROXY or HTTPS_PROXY"
        raise FeedError(f"a proxy's address is not valid; {advice}") from error


async def _document(response: httpx2.Response) -> Document | None:
    if response.status_code == 304:
        return None
    if not response.is_success:
        problem = f"its server answers with status {response.status_code}"
        raise FeedError(problem, _retry_at(response))
    body = bytearray()
    async for chunk in response.aiter_bytes():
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
