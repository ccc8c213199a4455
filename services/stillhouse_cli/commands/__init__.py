"""The commands, with the lines that they print: a module for each feature. Importing one registers its commands."""

from stillhouse_cli.commands import (  # noqa: F401
    backup,
    chat,
    distill,
    erasure,
    export,
    growth,
    health,
    heartbeat,
    home,
    importing,
    laboratory,
    mcp,
    moltbook,
    outbox,
    review,
    search,
    server,
    tracing,
    trust,
)
