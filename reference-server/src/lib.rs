//! A small product catalog served over MCP.
