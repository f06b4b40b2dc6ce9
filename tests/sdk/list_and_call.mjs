// Lists and calls the reference server's tools with the official TypeScript SDK.
// It reserves nothing, so one server can serve many runs.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';

const [target, ...args] = process.argv.slice(2);
if (!target || !process.env.SDK_DIR) {
  console.error('Usage: SDK_DIR=DIR node list_and_call.mjs URL | COMMAND [ARGS...]');
  console.error('DIR is a node_modules folder that holds @modelcontextprotocol/sdk, or its parent.');
  process.exit(2);
}
const require = createRequire(resolve(process.env.SDK_DIR, 'index.js'));
const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js');
const { StreamableHTTPClientTransport } = require('@modelcontextprotocol/sdk/client/streamableHttp.js');
const { ElicitRequestSchema } = require('@modelcontextprotocol/sdk/types.js');

const calls = [
  ['search_products', { query: 'jackets' }, 'total_matches', 2],
  ['search_products', { query: ' ' }, 'error', 'empty_query'],
  ['search_products', { query: 1 }, 'error', 'invalid_arguments'],
  ['check_inventory', { product_id: 3 }, 'found', true],
  ['get_inventory_levels', {}, 'success', true],
  ['get_weekly_sales', {}, 'success', true],
  ['reserve_product', { product_id: 1 }, 'error', 'declined'],
  ['audit_stock', {}, 'in_stock', 6],
];

const client = new Client({ name: 'list-and-call', version: '1' }, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'decline' }));
const transportErrors = [];
client.onerror = (error) => transportErrors.push(error);
await client.connect(
  target.startsWith('http://')
    ? new StreamableHTTPClientTransport(new URL(target))
    : new StdioClientTransport({ command: target, args }),
);

try {
  const names = new Set();
  let cursor;
  do {
    const page = await client.listTools({ cursor });
    // The SDK checks results against the output schemas of the latest page only, so call each page's tools now.
    for (const [name, input, member, expected] of calls) {
      if (!page.tools.some((tool) => tool.name === name)) continue;
      const result = await client.callTool({ name, arguments: input });
      assert.equal(result.structuredContent[member], expected, JSON.stringify(result));
      assert.equal(result.isError, member === 'error');
    }
    page.tools.forEach((tool) => names.add(tool.name));
    cursor = page.nextCursor;
  } while (cursor !== undefined);
  assert.deepEqual(names, new Set(calls.map(([name]) => name)));
  assert.deepEqual(transportErrors, []);
  console.log(`listed ${names.size} tools and made ${calls.length} calls`);
} finally {
  await client.close();
}
