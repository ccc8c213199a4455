"""`make check-isolation`: shows who can reach what in the running deployment, and compares that with the design.

It dials only this deployment's containers and one listener of its own. It needs nothing but Python 3.9 and Docker.
"""

from __future__ import annotations

import json
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

# Stated here a second time, so that a slip in a Compose file does not also change what is expected of it.
NETWORKS = {
    "api": {"front", "data", "queue", "llm", "exchange"},
    "worker": {"queue", "llm"},
    "redis": {"queue"},
    "qdrant": {"data"},
    "ollama": {"llm"},
    "adapter": {"exchange", "outbound"},
    "egress": {"outbound", "wan"},
    "ingress": {"front", "publish"},
    "queue-relay": {"queue", "tunnel"},
}
OPEN_NETWORKS = {"wan", "publish", "hostlink", "tunnel"}
PORTS = {
    "api": 8765,
    "redis": 6379,
    "qdrant": 6333,
    "ollama": 11434,
    "egress": 443,
    "ingress": 8765,
    "queue-relay": 6379,
}
OUTSIDE = "outside"

# Runs in another container's network. It also dials a listener of its own, to show that it can succeed there.
PROBE = """
import json, socket, sys
from concurrent.futures import ThreadPoolExecutor
def reaches(address):
    try:
        socket.create_connection(tuple(address), 2).close()
    except OSError:
        return False
    return True
with socket.create_server(("127.0.0.1", 0)) as own, ThreadPoolExecutor(64) as pool:
    assert reaches(own.getsockname())
    print(json.dumps(list(pool.map(reaches, json.loads(sys.argv[1])))))
"""
LISTENER = """
import socket, sys
server = socket.create_server((sys.argv[1], 0))
print(server.getsockname()[1], flush=True)
server.settimeout(300)
while True:
    server.accept()[0].close()
"""
CONFINED = ("--rm", "--read-only", "--cap-drop", "ALL", "--entrypoint", "python3")


@dataclass
class Network:
    name: str
    is_internal: bool
    hides_host: bool
    address: str
    """The container's own, on this network."""


@dataclass
class Container:
    id: str
    service: str
    image: str
    networks: list[Network]
    expected: set[str]
    faults: list[str]


def docker(*arguments: str) -> str:
    done = subprocess.run(["docker", *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"`docker {arguments[0]}` failed: {done.stderr.strip()}")
    return done.stdout.strip()


def inspect(container_id: str, configured: list[str]) -> Container:
    [found] = json.loads(docker("inspect", container_id))
    config = found["Config"]
    host = found["HostConfig"]
    attached = found["NetworkSettings"]["Networks"]
    service = config["Labels"]["com.docker.compose.service"]
    networks = [
        Network(
            name=(network["Labels"] or {}).get("com.docker.compose.network", network["Name"]),
            is_internal=network["Internal"],
            hides_host=(network["Options"] or {}).get("com.docker.network.bridge.inhibit_ipv4") == "true",
            address=attached[network["Name"]]["IPAddress"],
        )
        for network in (json.loads(docker("network", "inspect", *attached)) if attached else [])
    ]
    is_relay = "haproxy" in (config["Entrypoint"] or [])
    expected = NETWORKS.get(service, set()) | ({"hostlink"} if service == "ollama" and is_relay else set())
    published = [binding for bindings in (host["PortBindings"] or {}).values() for binding in bindings]
    checks = {
        "is not part of the chosen variant": service not in configured,
        "runs as root": config["User"].partition(":")[0] in ("", "0", "root"),
        "can write to its image": not host["ReadonlyRootfs"],
        "has capabilities": host["Privileged"] or host["CapAdd"] or "ALL" not in (host["CapDrop"] or []),
        "publishes a port beyond loopback": any(binding["HostIp"] != "127.0.0.1" for binding in published),
    }
    for network in networks:
        is_closed = network.name not in OPEN_NETWORKS
        checks[f"is on the network {network.name}, where it does not belong"] = network.name not in expected
        checks[f"is on the network {network.name}, which is not internal"] = is_closed and not network.is_internal
        checks[f"can address the host on the network {network.name}"] = is_closed and not network.hides_host
    faults = [f"{service} {fault}." for fault, is_so in checks.items() if is_so]
    return Container(found["Id"], service, found["Image"], networks, expected, faults)


@contextmanager
def outside(image: str) -> Iterator[tuple[str, int] | None]:
    """A listener on Docker's host. Whatever has a route out passes the host first, so no public address is needed.

    None if even an ordinary container cannot reach it.
    """
    name = f"stillhouse-check-{secrets.token_hex(4)}"
    docker("network", "create", name)
    try:
        gateway = docker("network", "inspect", "--format", "{{(index .IPAM.Config 0).Gateway}}", name)
        command = ["docker", "run", *CONFINED, "--name", name, "--network", "host", image, "-c", LISTENER, gateway]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as listener:
            try:
                assert listener.stdout
                address = gateway, int(listener.stdout.readline() or sys.exit("The listener did not start."))
                yield address if probe(image, name, [address]) == [True] else None
            finally:
                subprocess.run(["docker", "kill", name], capture_output=True)
    finally:
        docker("network", "rm", name)


def probe(image: str, network: str, addresses: list[tuple[str, int]]) -> list[bool]:
    return list(json.loads(docker("run", *CONFINED, "--network", network, image, "-c", PROBE, json.dumps(addresses))))


def targets_of(source: Container, services: dict[str, Container]) -> Iterator[tuple[str, tuple[str, int]]]:
    """The host has no route to a network that hides it. From a container with a way out, a packet for such an
    address would leave the machine and might find a stranger, so those are not dialled.
    """
    own = {network.name for network in source.networks}
    has_way_out = any(not network.is_internal for network in source.networks)
    for service in PORTS.keys() & services.keys():
        for network in services[service].networks:
            if network.name in own or not (has_way_out and network.hides_host):
                yield service, (network.address, PORTS[service])


def main() -> int:
    configured = docker("compose", "config", "--services").split()
    found = [inspect(container, configured) for container in docker("compose", "ps", "--quiet", "--orphans").split()]
    image = next((container.image for container in found if container.service == "api"), None)
    if image is None:
        sys.exit("The deployment is not running. Start it with `docker compose up -d`.")
    faults = [fault for container in found for fault in container.faults]
    # Workers are alike, and each one's settings were checked above.
    services = {container.service: container for container in sorted(found, key=lambda container: container.service)}
    stopped = sorted((NETWORKS.keys() & configured) - services.keys())
    faults += [f"{service} is not running, so it was not checked." for service in stopped]
    with outside(image) as beyond:
        outward = [(OUTSIDE, beyond)] if beyond else []
        faults += [] if beyond else ["A firewall hides the check's own listener, so the ways out were not tried."]
        columns = [*(service for service in PORTS if service in services), *(name for name, _ in outward)]
        print("from \\ to".ljust(13) + "".join(column.ljust(12) for column in columns))
        for source in services.values():
            targets = [*targets_of(source, services), *outward]
            answers = probe(image, f"container:{source.id}", [address for _, address in targets])
            reached = {targets[number][0] for number, answered in enumerate(answers) if answered}
            cells = {name: "yes" if name in reached else "no" for name, _ in targets}
            allowed = {name for name in services if services[name].expected & source.expected} & set(columns)
            allowed |= {OUTSIDE} if beyond and source.expected & OPEN_NETWORKS else set()
            print(source.service.ljust(13) + "".join(cells.get(column, "-").ljust(12) for column in columns))
            faults += [f"{source.service} reaches {name}, and must not." for name in sorted(reached - allowed)]
            # These are the controls: a "no" means something only if the same probe succeeds where it should.
            faults += [f"{source.service} should reach {name}, and does not." for name in sorted(allowed - reached)]
    print("\n-: not dialled. The two share no network, and the host has no route to that one.")
    print(*dict.fromkeys(faults) or ["The isolation is as designed."], sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
