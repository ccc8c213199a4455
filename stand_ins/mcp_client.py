"""The SDK's own client, on the real command over standard input and output, or on a server over HTTP."""

import os
import sys
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


class ToolFailed(Exception):
    pass


class Assistant:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def __call__(self, name, **arguments):
        result = self._portal.call(self._client.call_tool, name, arguments)
        if result.is_error:
            raise ToolFailed(result.content[0].text)
        return result.structured_content


@contextmanager
def assistant(**environment):
    command = str(Path(sys.executable).with_name("stillhouse"))
    server = StdioServerParameters(command=command, args=["mcp"], env=os.environ | environment)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Assistant(portal, client)


@contextmanager
def assistant_at(url, token, **options):
    @asynccontextmanager
    async def connected():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http), **options) as client,
        ):
            yield client

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connected()) as client:
        yield Assistant(portal, client)
