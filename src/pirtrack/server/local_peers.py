"""Whose program is at the other end of a connection within this machine."""

from __future__ import annotations

import ipaddress
import os
import sys
from contextlib import suppress
from pathlib import Path

End = tuple[str, int]
"""An address and a port."""


def is_own_account(client: End, server: End) -> bool:
    """False wherever the system does not tell."""
    if sys.platform == "linux":
        # The table may skip a line if it changes while it is read.
        return _by_socket_table(client, server) or _by_socket_table(client, server)
    return _by_own_processes(client, server)


def _by_socket_table(client: End, server: End) -> bool:
    """Root counts too, since it can read the data folder anyway."""
    for table, prefix in (("tcp", ""), ("tcp6", "::ffff:")):
        wanted = f" {_in_table(client, prefix)} {_in_table(server, prefix)} "
        with suppress(OSError), Path("/proc/net", table).open() as lines:
            for line in lines:
                if wanted in line:
                    uid, _, inode = line.split()[7:10]
                    # A socket that its program has closed has no inode, and shows as root's.
                    return inode != "0" and int(uid) in (0, os.geteuid())
    return False


def _in_table(end: End, prefix: str) -> str:
    packed = ipaddress.ip_address(end[0] if ":" in end[0] else prefix + end[0]).packed
    words = (int.from_bytes(packed[at : at + 4], sys.byteorder) for at in range(0, len(packed), 4))
    return "".join(f"{word:08X}" for word in words) + f":{end[1]:04X}"


def _by_own_processes(client: End, server: End) -> bool:
    import psutil

    account = psutil.Process().username()
    for process in psutil.process_iter(["username"]):
        with suppress(psutil.Error):
            sockets = process.net_connections("tcp") if process.info["username"] == account else ()
            if any((tuple(each.laddr), tuple(each.raddr)) == (client, server) for each in sockets):
                return True
    return False
