from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.support.clinic import ok, refused
from voxscreen.gateway.auth import throttles
from voxscreen.gateway.auth.throttles import Limit, Throttle, address_of
from voxscreen.runtime.fields import new_id, now
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.storage.database import Database


def admitted(throttle, key):
    try:
        throttle.spend(Limit(5, minutes=5), key)
    except Refusal:
        return False
    return True


def test_gateways_share_one_count(in_process):
    settings, key = in_process.deployment.context.settings, new_id()
    gateways = [Throttle(Database(settings)) for _ in range(3)]
    with ThreadPoolExecutor(6) as threads:
        assert sum(threads.map(admitted, gateways * 6, [key] * 18)) == 5


@pytest.mark.parametrize("shift", [timedelta(minutes=6), timedelta(days=-1)])
def test_a_lock_ends_in_time_or_when_a_wrong_clock_is_set_back(in_process, monkeypatch, shift):
    user = in_process.new_user()
    for _ in range(5):
        assert refused(in_process.ask_token(user.email, "a wrong guess"), 400)["error"] == "invalid_grant"
    assert 280 < int(in_process.ask_token(user.email).headers["Retry-After"]) <= 300
    monkeypatch.setattr(throttles, "now", lambda: now() + shift)
    ok(in_process.ask_token(user.email))


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("192.0.2.7", "192.0.2.7"),
        ("::ffff:192.0.2.7", "192.0.2.7"),
        ("2001:db8:1:2:3::4", "2001:db8:1:2::/64"),
    ],
)
def test_an_ipv6_network_is_one_address(host, address):
    assert address_of(SimpleNamespace(client=SimpleNamespace(host=host))) == address
