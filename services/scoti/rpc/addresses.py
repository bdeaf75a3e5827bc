"""Addresses, and the rule that plain traffic stays on this machine."""

from ipaddress import ip_address

from scoti.errors import BadInput
from scoti.settings import Settings


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise BadInput(f"{address}: an address is a host and a port, such as 127.0.0.1:50051.")
    return host.strip("[]"), int(port)


def is_loopback(address: str) -> bool:
    """Whether a gRPC target, perhaps with a scheme or several addresses, is on this machine."""
    targets = address.removeprefix("dns:///").removeprefix("ipv4:").split(",")
    return all(_is_loopback_host(split_address(target)[0]) for target in targets)


def _is_loopback_host(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_listening_is_safe(address: str, settings: Settings) -> None:
    if bool(settings.tls_certificate) != bool(settings.tls_key):
        raise BadInput("TLS needs both SCOTI_TLS_CERTIFICATE and SCOTI_TLS_KEY.")
    if not (is_loopback(address) or settings.tls_certificate or settings.tls_by_proxy):
        raise BadInput(
            f"{address}: listening beyond this machine needs TLS. Set SCOTI_TLS_CERTIFICATE and "
            "SCOTI_TLS_KEY, or SCOTI_TLS_BY_PROXY=true if a mesh or proxy encrypts the traffic."
        )
