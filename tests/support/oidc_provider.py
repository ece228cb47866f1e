"""The certified `oidc-provider`, running in Node.js on loopback."""

import os
import shutil
import ssl
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import httpx
import pytest

from tests.support.deployment import Process, answers, environment, free_port

HERE = Path(__file__).parent
SECRET = "a secret with: spaces + signs %"
_TLS = ssl.create_default_context()


class Provider:
    def __init__(self):
        self.port, self.people = free_port(), {}
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = {"oidc_issuer": self.url, "oidc_client_id": "voxscreen", "oidc_client_secret": SECRET}

    def browser(self):
        return httpx.Client(base_url=self.url, trust_env=False, verify=_TLS)

    def behaves(self, **script):
        with self.browser() as browser:
            browser.post("/script", json={"people": self.people} | script).raise_for_status()

    def employs(self, email, subject=None, **claims):
        """Returns their subject. A claim that is None is not sent."""
        subject, claims = subject or uuid4().hex, {"email": email, "email_verified": True} | claims
        self.people[subject] = {name: value for name, value in claims.items() if value is not None}
        self.behaves()
        return subject

    def logs_in(self, url, subject):
        """Follows the redirects as a new browser would, and returns the query that it is sent back with."""
        with self.browser() as browser:
            page = browser.get(url).next_request.url
            resumed = browser.send(browser.post(page, data={"id": subject}).next_request)
            return dict(resumed.next_request.url.params)

    @contextmanager
    def running(self, folder, site):
        if not (shutil.which("node") and (HERE.parents[1] / "node_modules/oidc-provider").is_dir()):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Node.js 20 and `npm ci`")
        command = ["node", HERE / "oidc-provider.js", str(self.port), SECRET, f"{site}/sign-on"]
        process = Process(command, environment(), folder / "provider.log")
        process.start()
        try:
            process.wait_until(lambda: answers(f"{self.url}/.well-known/openid-configuration"))
            yield self
        finally:
            process.stop()
