- fires: sse/endpoint-event
  sse: true
  in: 2024-11-05
  when: { sse/verb: GET, sse/headers/origin: null }
  nth: 2
  set: { reply: "event: endpoint\ndata: /nowhere\n\n" }
- { fires: sse/message-events, sse: true, in: 2024-11-05, when: { method: prompts/list }, set: { eventType: result } }
- { fires: jsonrpc/envelope, sse: true, in: 2024-11-05, when: { method: prompts/list }, set: { before/-: Hello. } }
- { fires: sse/several-clients, sse: true, in: 2025-11-25, skip: [own-stream], args: [--timeout, 5s] }
- fires: sse/several-clients
  sse: true
  in: 2024-11-05
  bends:
    - { when: { sse/verb: GET, notes/taken: true, refusal: null }, set: { status: 409, reply: Busy. } }
    - { when: { sse/verb: GET }, world: { notes/taken: true } }
- { fires: sse/origin-checked, sse: true, in: 2025-11-25, skip: [origin] }
- fires: sse/origin-checked
  sse: true
  in: 2024-11-05
  when: { sse/verb: GET, refusal: origin }
  set: { status: 200, reply: ": open\n\n" }
