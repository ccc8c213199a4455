"""A stand-in for Moltbook's front door: it completes a TLS handshake for any name, and says who it is."""

import socket
import ssl
import subprocess
from contextlib import suppress

key = ["-newkey", "ed25519", "-nodes", "-keyout", "/tmp/key", "-out", "/tmp/certificate"]
subprocess.run(["openssl", "req", "-x509", "-subj", "/CN=stand-in", *key], check=True)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("/tmp/certificate", "/tmp/key")
server = socket.create_server(("", 443))
print("listening", flush=True)
while True:
    with suppress(OSError), server.accept()[0] as plain:
        plain.settimeout(2)
        with context.wrap_socket(plain, server_side=True) as connection:
            connection.sendall(b"stand-in")
