"""The rule as a function. The resolvers here are made up, and nothing is contacted."""

import ipaddress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxscreen.runtime.http.webhook_addresses import ForbiddenAddress, literal_only, permitted_addresses

PUBLIC = "93.184.215.14"
INTERNAL = ("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12")


def test_a_public_https_address_is_permitted():
    assert permitted_addresses("https://ehr.example/hook", [], lambda host: [PUBLIC]) == [PUBLIC]


@given(st.one_of(*(st.ip_addresses(network=net) for net in (*INTERNAL, "192.168.0.0/16", "224.0.0.0/4"))))
def test_one_internal_address_in_any_form_forbids_the_name(address):
    six_to_four = ipaddress.IPv6Address(0x2002 << 112 | int(address) << 80)
    for form in (str(address), f"::ffff:{address}", f"64:ff9b::{address}", f"::{address}", str(six_to_four)):
        with pytest.raises(ForbiddenAddress, match="public"):
            permitted_addresses("https://ehr.example/hook", [], lambda host, form=form: [PUBLIC, form])


@pytest.mark.parametrize(
    "url",
    [
        "http://ehr.example/",
        "ftp://ehr.example/",
        "ehr.example",
        "https://",
        "https://ehr.example:99999/",
        "https://user:secret@ehr.example/",
        "https://localhost/",
        "https://api.localhost./",
        "https://2130706433/",
        "https://0x7f.1/",
        "https://[::1]/",
        "https://[fe80::1]/",
        "https://[fd00::1]/",
    ],
)
def test_what_is_plainly_not_public_https_is_refused_without_a_look_up(url):
    with pytest.raises(ForbiddenAddress):
        permitted_addresses(url, [], literal_only)


def test_the_operator_can_allow_exactly_one_host():
    assert permitted_addresses("http://EHR.internal:8080/", ["ehr.Internal"], lambda host: ["10.0.0.5"])
    with pytest.raises(ForbiddenAddress):
        permitted_addresses("https://ehr.internal.example/", ["ehr.internal"], lambda host: ["10.0.0.5"])
