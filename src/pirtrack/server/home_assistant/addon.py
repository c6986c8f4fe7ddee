"""Starts the server as a Home Assistant add-on, with the Supervisor's token and no setting to make."""

from __future__ import annotations

import argparse
import json
import os
import socket
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from pirtrack.server.access import Access
from pirtrack.server.home_assistant.client import TOKEN_VARIABLE
from pirtrack.server.home_assistant.updates import server_id


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--folder", "--host", "--port", "--supervisor", "--ingress"):
        parser.add_argument(option, required=True)
    given, token = parser.parse_args(), os.environ["SUPERVISOR_TOKEN"]
    folder = Path(given.folder)
    (data := folder / "data").mkdir(0o700, exist_ok=True)
    # The container's host name is the one that Home Assistant knows it by.
    name = socket.gethostname() if given.host == "0.0.0.0" else given.host
    secret = Access(data, given.host, [name]).secret
    _announce(given.supervisor, token, {"url": f"http://{name}:{given.port}", "secret": secret, "id": server_id(data)})

    options = json.loads((folder / "options.json").read_bytes())
    command = [sys.executable, "-m", "pirtrack", "serve", str(folder / "site.toml"), "--data", str(data)]
    command += ["--host", given.host, "--port", given.port, "--allow-host", name, "--ingress", given.ingress]
    command += ["--hass", f"{given.supervisor}/core/websocket", "--no-home-assistant"]
    command += [f"--{source}={options[source]}" for source in ("serial", "mqtt") if options.get(source)]
    os.execve(sys.executable, command, os.environ | {TOKEN_VARIABLE: token})


def _announce(supervisor: str, token: str, config: dict[str, str]) -> None:
    """Home Assistant then offers the integration, with nothing to copy."""
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    request = Request(
        f"{supervisor}/discovery", json.dumps({"service": "pirtrack", "config": config}).encode(), headers
    )
    try:
        build_opener(ProxyHandler({})).open(request, timeout=30).close()
    except OSError as error:
        print(f"Home Assistant was not told of this add-on: {error}. Restart the add-on.", file=sys.stderr, flush=True)


if __name__ == "__main__":
    main()
