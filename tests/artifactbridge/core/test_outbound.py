import ipaddress

import pytest

from artifactbridge.core import outbound
from artifactbridge.core.addresses import AddressRefused, check_address
from artifactbridge.core.threads import on_loop
from tests.processes import free_port


def admits(address, tls=True):
    try:
        check_address(ipaddress.ip_address(address), tls=tls)
    except AddressRefused:
        return False
    return True


def fetch(url, **options):
    return on_loop(outbound.fetch("GET", url, deadline=10, **options)).result()


@pytest.mark.parametrize(
    "address",
    [
        *["10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.169.254", "100.64.0.1", "0.0.0.0"],
        *["127.0.0.1", "224.0.0.1", "::1", "::", "fd00::1", "fe80::1", "fec0::1", "::10.0.0.1"],
        *["::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"],
    ],
)
def test_the_classifier_refuses_addresses_that_are_not_public(settings, address):
    settings.PUBLIC_URL_IS_LOOPBACK = False
    assert not admits(address)


def test_public_addresses_need_tls():
    assert admits("93.184.216.34")
    assert admits("2606:2800:220:1::1")
    assert not admits("93.184.216.34", tls=False)


def test_a_refusal_prints_the_line_that_admits_the_address(settings):
    settings.PRIVATE_NETWORKS = [ipaddress.ip_network("10.0.0.0/8")]
    assert admits("10.1.2.3", tls=False)
    with pytest.raises(AddressRefused, match=r"_NETWORKS=10.0.0.0/8,192.168.1.5/32 "):
        check_address(ipaddress.ip_address("192.168.1.5"), tls=True)


def test_loopback_is_reached_only_while_the_public_url_is_loopback(server, settings):
    url = f"http://localhost:{server.port}/healthz"
    assert fetch(url).body == b'{"status":"ok"}'
    settings.PUBLIC_URL_IS_LOOPBACK = False
    with pytest.raises(outbound.NotConnected) as refused:
        fetch(url)
    assert refused.value.stage == "guard"


def test_a_closed_port_and_a_wrong_scheme_prove_that_nothing_was_sent(server):
    with pytest.raises(outbound.NotConnected) as closed:
        fetch(f"http://127.0.0.1:{free_port()}/")
    with pytest.raises(outbound.NotConnected) as plain:
        fetch(f"https://127.0.0.1:{server.port}/")
    assert (closed.value.stage, plain.value.stage) == ("connect", "tls")


def test_an_answer_past_the_cap_is_cut_off(server):
    with pytest.raises(outbound.Interrupted, match="larger than 5 bytes"):
        fetch(f"{server.url}/healthz", max_bytes=5)
