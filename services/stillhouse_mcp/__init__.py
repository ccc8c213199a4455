"""The MCP server. It opens no home: each tool is a call to a route that the assistant's token may use."""
