"""Lists and calls the reference server's tools with the official Python SDK, version 1 or 2.

Usage: list_and_call.py URL | COMMAND [ARGS...]

It reserves nothing, so one server can serve many runs.
"""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import mcp
from mcp import types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

Json = dict[str, Any]

CALLS: list[tuple[str, Json, Json]] = [
    ("search_products", {"query": "jackets"}, {"total_matches": 2}),
    ("search_products", {"query": " "}, {"error": "empty_query"}),
    ("search_products", {"query": 1}, {"error": "invalid_arguments"}),
    ("check_inventory", {"product_id": 3}, {"found": True}),
    ("get_inventory_levels", {}, {"success": True}),
    ("get_weekly_sales", {}, {"success": True}),
    ("reserve_product", {"product_id": 1}, {"error": "declined"}),
    ("audit_stock", {}, {"in_stock": 6}),
]


def wire(model: Any) -> Json:
    """The protocol's spelling of a result: the two SDK versions name attributes differently."""
    return model.model_dump(by_alias=True)


async def decline(_context: Any, _params: Any) -> types.ElicitResult:
    return types.ElicitResult(action="decline")


@asynccontextmanager
async def connect(target: list[str]) -> AsyncIterator[Any]:
    if target[0].startswith("http://"):
        transport = streamable_http_client(target[0])
    else:
        program = mcp.StdioServerParameters(command=target[0], args=target[1:])
        transport = stdio_client(program)
    # Version 2 has a client that finds the era by itself.
    if hasattr(mcp, "Client"):
        async with mcp.Client(transport, elicitation_callback=decline) as client:
            yield client
    else:
        async with (
            transport as (read, write, *_),
            mcp.ClientSession(read, write, elicitation_callback=decline) as session,
        ):
            await session.initialize()
            yield session


async def tool_names(client: Any, cursor: str | None = None) -> set[str]:
    page = wire(await client.list_tools(cursor=cursor))
    rest = await tool_names(client, page["nextCursor"]) if page["nextCursor"] else set()
    return {tool["name"] for tool in page["tools"]} | rest


async def main(target: list[str]) -> None:
    async with connect(target) as client:
        names = await tool_names(client)
        assert names == {name for name, _, _ in CALLS}, names
        for name, arguments, expected in CALLS:
            result = wire(await client.call_tool(name, arguments))
            assert expected.items() <= result["structuredContent"].items(), result
            assert result["isError"] == ("error" in expected), result
    print(f"listed {len(names)} tools and made {len(CALLS)} calls")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    asyncio.run(asyncio.wait_for(main(sys.argv[1:]), timeout=60))
