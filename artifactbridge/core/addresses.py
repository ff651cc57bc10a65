"""The address guard: which addresses the server may open a connection to."""

import asyncio
import ipaddress
import socket
from collections.abc import Iterable
from typing import Any

import httpcore
from django.conf import settings

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
NAT64 = ipaddress.ip_network("64:ff9b::/96")
IPV6_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")


class AddressRefused(Exception):
    """The message names the setting that would admit the address."""


def _unwrapped(address: Address) -> Address:
    """The IPv4 address that an IPv6 address stands for, if it stands for one."""
    if isinstance(address, ipaddress.IPv4Address):
        return address
    if address in NAT64:
        return ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: Address) -> bool:
    routable = address.version == 4 or address in IPV6_GLOBAL_UNICAST
    return routable and address.is_global and not address.is_multicast


def check_address(address: Address, *, tls: bool) -> None:
    address = _unwrapped(address)
    if any(address in network for network in settings.PRIVATE_NETWORKS):
        return
    if address.is_loopback and settings.PUBLIC_URL_IS_LOOPBACK:
        return
    if not _is_public(address):
        networks = ",".join(map(str, [*settings.PRIVATE_NETWORKS, ipaddress.ip_network(address)]))
        raise AddressRefused(
            f"{address} is not a public address. To allow it, set "
            f"ARTIFACTBRIDGE_PRIVATE_NETWORKS={networks} and restart ArtifactBridge."
        )
    if not tls:
        raise AddressRefused(f"{address} is a public address, so its URL must use https://.")


async def resolve(host: str, port: int) -> list[Address]:
    try:
        return [ipaddress.ip_address(host)]
    except ValueError:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        return list(dict.fromkeys(ipaddress.ip_address(entry[4][0]) for entry in found))


class GuardedBackend(httpcore.AnyIOBackend):
    """Connects to the very address that it checked, so a DNS change cannot dodge the check."""

    def __init__(self, *, tls: bool) -> None:
        self.tls = tls

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        try:
            addresses = await asyncio.wait_for(resolve(host, port), timeout)
        except (OSError, UnicodeError) as error:
            raise httpcore.ConnectError(f"The name {host} does not resolve") from error
        refusals: list[Exception] = []
        failures: list[Exception] = []
        for address in addresses:
            try:
                # The demo agent lives in this very process, whatever our public URL is.
                if not (settings.DEMO and f"http://{host}:{port}" == settings.LOCAL_URL):
                    check_address(address, tls=self.tls)
                return await super().connect_tcp(
                    str(address), port, timeout, local_address, socket_options
                )
            except AddressRefused as refusal:
                refusals.append(refusal)
            except (httpcore.ConnectError, httpcore.ConnectTimeout) as failure:
                failures.append(failure)
        raise (failures or refusals)[0]
