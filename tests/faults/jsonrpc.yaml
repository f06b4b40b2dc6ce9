- { fires: robustness/no-crash, when: { refusal: parse }, set: { crash: true } }
- { fires: robustness/no-crash, in: 2025-11-25, when: { refusal: arguments, name: get_tide }, set: { crash: true } }
- fires: jsonrpc/request-answered
  args: [--timeout, 3s]
  when: { method: prompts/get, name: write_logbook }
  set: { reply: null }
- { fires: jsonrpc/request-answered, http: true, when: { refusal: method }, set: { reply: null, status: 202 } }
- fires: jsonrpc/notification-unanswered
  in: 2025-11-25
  when: { method: "*", message/id: null, refusal: null }
  set: { reply: { jsonrpc: "2.0", id: null, error: { code: -32601, message: No such method. } } }
- fires: cancel/invalid-ignored
  when: { method: notifications/cancelled, message/params/requestId: [[]] }
  set: { reply: { jsonrpc: "2.0", id: null, error: { code: -32602, message: That is no id. } } }
- { fires: jsonrpc/id-echoed, when: { message/id: 0 }, set: { reply/id: "0" } }
- { fires: jsonrpc/id-echoed, http: true, when: { message/id: -7 }, set: { reply/id: 7 } }
- { fires: jsonrpc/no-stray-response, when: { method: prompts/list }, set: { after/-: $/reply } }
- { fires: jsonrpc/unknown-method, skip: [method] }
- { fires: jsonrpc/unknown-method, in: 2025-11-25, when: { refusal: method }, set: { reply/error/code: -32603 } }
- { fires: jsonrpc/parse-error, when: { refusal: parse }, set: { reply: null } }
- { fires: jsonrpc/parse-error, http: true, when: { refusal: parse }, set: { reply/error/code: -32603, status: 500 } }
- { fires: jsonrpc/invalid-request, in: 2025-11-25, when: { refusal: envelope }, set: { reply: null } }
- fires: jsonrpc/invalid-params
  when: { refusal: params, method: resources/read }
  set: { reply/error/code: -32603 }
- { fires: jsonrpc/unreadable-id, when: { refusal: parse }, set: { reply/id: unknown } }
- { fires: jsonrpc/utf8, world: { text: Café }, when: { method: prompts/get }, set: { latin1: true } }
- { fires: jsonrpc/no-batch-output, when: { method: prompts/list }, set: { reply: [$/reply] } }
- fires: jsonrpc/batch-accepted
  in: 2025-03-26
  when: { message/0: "*" }
  set: { reply: { jsonrpc: "2.0", id: null, error: { code: -32600, message: Send one at a time. } } }
- { fires: jsonrpc/batch-of-notifications, in: 2025-03-26, when: { message/0: "*", reply: null }, set: { reply: [] } }
- { fires: jsonrpc/batch-empty, in: 2025-03-26, when: { message: [[]] }, set: { reply: [] } }
- fires: jsonrpc/server-request-id
  in: 2025-11-25
  when: { method: tools/call }
  set: { before/-: { id: 1, method: ping } }
- { fires: jsonrpc/invalid-params, when: { method: subscriptions/listen, refusal: params }, set: { reply/error/code: -32603 } }
- fires: jsonrpc/invalid-params
  in: 2025-11-25
  when: { method: initialize, refusal: params }
  set: { reply/error/code: -32603 }
- { fires: robustness/no-crash, in: 2025-11-25, when: { method: initialize, refusal: params }, set: { crash: true } }
