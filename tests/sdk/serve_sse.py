"""A small server on the official Python SDK, version 1 or 2, over HTTP+SSE on loopback.

Usage: serve_sse.py PORT
"""

import sys
from importlib.metadata import version

from mcp.types import ToolAnnotations

address = {"host": "127.0.0.1", "port": int(sys.argv[1])}
if version("mcp").startswith("1."):
    from mcp.server.fastmcp import FastMCP

    server, options = FastMCP("adder", **address), {}
else:
    from mcp.server.mcpserver import MCPServer

    server, options = MCPServer("adder"), address


@server.tool(annotations=ToolAnnotations.model_validate({"readOnlyHint": True}))
def add(a: int, b: int) -> int:
    """Adds two whole numbers."""
    return a + b


server.run("sse", **options)
