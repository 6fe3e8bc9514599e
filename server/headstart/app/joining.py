"""The join code. A visitor who gives it gets a cookie, and without that cookie only the join page answers."""

import hmac
import math
import secrets
import unicodedata
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from headstart.app.allowance import Allowance, Allowances, address_of
from headstart.app.private_files import write_private
from headstart.app.rendering import render
from headstart.app.settings import Limits

_COOKIE_DAYS = 30


def new_code() -> str:
    return f"{secrets.randbelow(10**6):06d}"


def _as_typed(code: str) -> bytes:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", code))).casefold().encode()


class Gate:
    def __init__(self, code: str, data_dir: Path, limits: Limits) -> None:
        self._code = _as_typed(code)
        # Kept on disk, so that a headset which has joined carries on through a restart.
        path = data_dir / "keys" / "join-key"
        if not path.exists():
            write_private(path, secrets.token_bytes(32))
        self._pass = hmac.new(path.read_bytes(), b"joined", "sha256").hexdigest()
        # Browsers share cookies between the ports of a host, so each server's needs a name of its own.
        self._cookie = "__Host-headstart-" + hmac.new(path.read_bytes(), b"cookie", "sha256").hexdigest()[:8]
        self._guesses = Allowances(limits.guesses_from_one_address)
        self._all_guesses = Allowance(limits.guesses_from_everyone)

    @web.middleware
    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        route = request.match_info.route.name
        if route in ("join", "asset") or self._has_joined(request):
            return await handler(request)
        if route in ("gallery", "viewer"):
            return self._form(request.raw_path, 401)
        raise web.HTTPUnauthorized(text="Join first, with the code that the server printed.")

    async def join(self, request: web.Request) -> web.StreamResponse:
        fields = await request.post() if request.method == "POST" else request.query
        code, wanted = str(fields.get("code", "")), str(fields.get("next", "/"))
        next_path = wanted if wanted.startswith("/view/") and wanted.isascii() and wanted.isprintable() else "/"
        onward = web.Response(status=303, headers={"Location": next_path})
        if self._has_joined(request):
            return onward
        if not code:
            return self._form(next_path, 200)
        # Checked first: were the right code let through while blocked, guessing could go on at full speed.
        allowances = self._guesses[address_of(request)], self._all_guesses
        if wait_s := math.ceil(max(allowance.wait_s() for allowance in allowances)):
            problem = f"Too many wrong codes. Try again in {wait_s} s."
            response = self._form(next_path, 429, problem)
            response.headers["Retry-After"] = str(wait_s)
            return response
        if not hmac.compare_digest(_as_typed(code), self._code):
            for allowance in allowances:
                allowance.spend()
            return self._form(next_path, 403, "That is not the code.")
        onward.set_cookie(
            self._cookie, self._pass, max_age=_COOKIE_DAYS * 86_400, secure=True, httponly=True, samesite="Lax"
        )
        return onward

    def _form(self, next_path: str, status: int, problem: str | None = None) -> web.Response:
        return render("join.html", status, next=next_path, problem=problem, numeric=self._code.isdigit())

    def _has_joined(self, request: web.Request) -> bool:
        given = request.cookies.get(self._cookie, "")
        return given.isascii() and hmac.compare_digest(given, self._pass)
