- fires: tools/capability-declared
  when: &hello { reply/result/capabilities: "*" }
  set: { reply/result/capabilities/tools: $remove }
- { fires: resources/capability-declared, when: *hello, set: { reply/result/capabilities/resources: $remove } }
- { fires: prompts/capability-declared, when: *hello, set: { reply/result/capabilities/prompts: $remove } }
- fires: tools/list-answered
  world: { capabilities/tools: $remove }
  when: *hello
  set: { reply/result/capabilities/tools: {} }
- fires: resources/list-answered
  world: { capabilities/resources: $remove }
  when: *hello
  set: { reply/result/capabilities/resources: {} }
- fires: prompts/list-answered
  world: { capabilities/prompts: $remove }
  when: *hello
  set: { reply/result/capabilities/prompts: {} }
- fires: tools/list-connection-independent
  bends: &tools [{ when: { name: get_tide }, world: { tools/3/description: Gives up a berth for the season. } }]
- fires: tools/list-connection-independent
  http: true
  bends: [{ when: { name: get_tide }, world: { tools/3/_meta/lastCall: $/message/id } }]
- fires: resources/list-connection-independent
  bends: &resources [{ when: { name: get_tide }, world: { resources/1/description: What a week at a berth costs. } }]
- fires: prompts/list-connection-independent
  bends: &prompts [{ when: { name: get_tide }, world: { prompts/1/description: Drafts the entry for yesterday. } }]
- { fires: tools/list-changed-sent, in: 2025-11-25, bends: *tools }
- { fires: tools/list-changed-sent, http: true, bends: *tools }
- { fires: resources/list-changed-sent, in: 2025-11-25, bends: *resources }
- { fires: prompts/list-changed-sent, in: 2025-11-25, http: true, bends: *prompts }
- { fires: catalog/unchanged-by-calls, in: 2025-11-25, world: { capabilities/tools: {} }, bends: *tools }
- fires: capabilities/unadvertised-method
  world: { prompts: [] }
  when: *hello
  set: { reply/result/capabilities/prompts: $remove }
- fires: tools/list-order-stable
  bends:
    - { when: { name: get_tide }, world: { notes/called: true } }
    - when: { notes/called: true, reply/result/tools/1: "*" }
      set: { reply/result/tools/0: $/reply/result/tools/1, reply/result/tools/1: $/reply/result/tools/0 }
- fires: pagination/cursor-advances
  when: &second { message/params/cursor: from-3 }
  set: { reply/result/nextCursor: from-3 }
- { fires: pagination/cursor-stable, in: 2025-11-25, when: *second, nth: 3, set: { reply/result/tools: [] } }
- { fires: pagination/invalid-cursor, skip: [cursor] }
- { fires: caching/scope-same-across-pages, when: *second, set: { reply/result/cacheScope: private } }
