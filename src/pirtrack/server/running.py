"""Runs a service, its sources and its web application until the process is told to stop."""

from __future__ import annotations

import logging
import signal
import socket
import sys
import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

import uvicorn

from pirtrack.errors import InputError
from pirtrack.server.access import Access
from pirtrack.server.app import create_app
from pirtrack.server.service import Service
from pirtrack.server.troubles import log

Source = Callable[[threading.Event], None]
"""Runs on a thread of its own until the event is set."""


def serve(
    service: Service,
    host: str = "127.0.0.1",
    port: int = 8765,
    ready: Callable[[str], object] | None = None,
    sources: Sequence[Source] = (),
    allowed_hosts: Collection[str] = (),
    ingress: str | None = None,
) -> None:
    """`ready` is given the address once the server listens. Port 0 is any free one."""
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    # The tracker lets go of the interpreter at every array operation, and must get it back quickly from a busy thread.
    sys.setswitchinterval(0.0005)
    stopping = threading.Event()
    threads = [threading.Thread(target=source, args=(stopping,), daemon=True) for source in sources]
    with service, _listen(host, port) as listener, suppress(KeyboardInterrupt):
        access = Access(service.data, host, allowed_hosts, ingress)
        config = uvicorn.Config(
            create_app(service, access),
            log_config=None,
            access_log=False,
            lifespan="off",
            proxy_headers=False,
            server_header=False,
            ws_max_size=4096,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=2,
        )
        if threading.current_thread() is threading.main_thread():
            # uvicorn raises the signal again once it has stopped, which must not skip the last save.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        for thread in threads:
            thread.start()
        try:
            shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
            url = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}"
            log.info("pirtrack is at %s", url)
            if access.needs_login:
                log.info("Log in with the secret in %s", access.secret_path)
            if service.site is None:
                log.info("There is no %s yet: draw the site on that page.", service.site_path)
            if ready:
                ready(url)
            uvicorn.Server(config).run([listener])
        finally:
            stopping.set()
            for thread in threads:
                thread.join(3)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(f"cannot listen on {host} port {port}: {cause}; choose another --host or --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
