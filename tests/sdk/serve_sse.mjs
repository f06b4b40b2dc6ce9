// A small server on the official TypeScript SDK, over HTTP+SSE on loopback.
// Usage: SDK_DIR=DIR node serve_sse.mjs PORT
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';

const require = createRequire(resolve(process.env.SDK_DIR, 'index.js'));
const { McpServer } = require('@modelcontextprotocol/sdk/server/mcp.js');
const { SSEServerTransport } = require('@modelcontextprotocol/sdk/server/sse.js');
const { z } = require('zod');

const transports = new Map();

async function open(response) {
  const transport = new SSEServerTransport('/messages', response);
  transports.set(transport.sessionId, transport);
  const server = new McpServer({ name: 'adder', version: '1.0.0' });
  const inputSchema = { a: z.number(), b: z.number() };
  const definition = { description: 'Adds two numbers.', inputSchema, annotations: { readOnlyHint: true } };
  server.registerTool('add', definition, ({ a, b }) => ({ content: [{ type: 'text', text: String(a + b) }] }));
  await server.connect(transport);
}

// The SDK leaves Origin unchecked unless it is told otherwise.
createServer(async (request, response) => {
  const url = new URL(request.url, 'http://localhost');
  const transport = transports.get(url.searchParams.get('sessionId'));
  if (request.method === 'GET' && url.pathname === '/sse') await open(response);
  else if (request.method === 'POST' && transport) await transport.handlePostMessage(request, response);
  else response.writeHead(404).end();
}).listen(Number(process.argv[2]), '127.0.0.1');
