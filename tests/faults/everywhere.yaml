# Faults that touch every message of a kind, and so give many checks the chance to pile on.
- { fires: jsonrpc/envelope, when: &replies { reply: "*" }, set: { reply/jsonrpc: "1.0" } }
- { fires: jsonrpc/result-xor-error, in: 2025-11-25, when: &results { reply/result: "*" }, set: { reply/error: null } }
- { fires: jsonrpc/result-xor-error, when: &errors { reply/error: "*" }, set: { reply/result: null } }
- { fires: jsonrpc/error-shape, in: 2025-11-25, when: *errors, set: { reply/error: It went wrong. } }
- fires: jsonrpc/error-shape
  set: { respell: { '"code":-32601': '"code":"-32601"', '"code":-32602': '"code":"-32602"' } }
- { fires: jsonrpc/no-stray-response, in: 2025-11-25, when: *replies, set: { after/-: $/reply } }
- { fires: jsonrpc/id-echoed, http: true, when: *errors, set: { reply/id: null } }
- { fires: jsonrpc/no-batch-output, in: 2025-11-25, when: *replies, set: { reply: [$/reply] } }
- { fires: result/type-present, when: { reply/result/resultType: complete }, set: { reply/result/resultType: $remove } }
- { fires: stdio/one-line-per-message, in: 2025-11-25, set: { pretty: true } }
- { fires: stdio/stdout-clean, when: *replies, set: { after/-: Done. } }
- fires: http/response-content-type
  http: true
  in: 2025-11-25
  when: *results
  set: { before: [], headers/content-type: null }
- { fires: http/notification-202, http: true, in: 2025-11-25, when: { status: 202 }, set: { status: 200, reply: {} } }
- { fires: robustness/no-crash, when: { refusal: "*", method: tools/call }, set: { crash: true } }
- { fires: robustness/no-crash, in: 2025-11-25, when: { refusal: envelope }, set: { crash: true } }
- { fires: robustness/no-crash, http: true, when: { refusal: parse }, set: { crash: true } }
- { fires: robustness/no-crash, http: true, in: 2025-11-25, when: { refusal: arguments }, set: { crash: true } }
- fires: robustness/no-crash
  in: 2025-11-25
  bends:
    - { when: { method: initialize }, world: { notes/opened: true } }
    - { when: { method: tools/list, notes/opened: null }, set: { crash: true } }
- fires: robustness/no-crash
  args: [--timeout, 3s]
  world: { serial: true }
  when: { refusal: parse }
  nth: 1
  set: { delay: 600000 }
- { fires: jsonrpc/request-answered, args: [--timeout, 3s], when: { refusal: method }, set: { reply: null } }
- fires: tools/list-shape
  in: 2025-11-25
  when: { method: tools/list, refusal: null, reply: "*" }
  set: { reply/result: { tools: {} } }
- { fires: pagination/cursor-advances, when: { reply/result/tools: "*" }, set: { reply/result/nextCursor: from-0 } }
- fires: tools/unknown-tool
  in: 2025-11-25
  when: { refusal: tool }
  set:
    reply/error: $remove
    reply/result: { isError: true, content: [{ type: text, text: No tool has this name. }] }
- fires: tools/inputs-validated
  in: 2025-11-25
  world:
    tools/1/inputSchema/properties/coast: { type: string, minLength: 2, description: The stretch of coast to list. }
- { fires: http/session-ended-404, http: true, in: 2025-11-25, skip: [session-unknown] }
- { fires: subscriptions/ack-first, args: [--timeout, 3s], when: { method: subscriptions/listen }, set: { before: [] } }
