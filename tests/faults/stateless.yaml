- fires: discover/implemented
  when: { method: server/discover }
  set: { reply/result: $remove, reply/error: { code: -32601, message: No such method. } }
- fires: discover/versions-truthful
  when: { reply/result/supportedVersions: "*" }
  set: { reply/result/supportedVersions/-: 2025-11-25 }
- { fires: version/unsupported-error, when: { refusal: version }, set: { reply/error/code: -32602 } }
- { fires: version/unsupported-error, http: true, skip: [version] }
- fires: version/initialize-refusal-names-versions
  when: { method: initialize }
  set: { reply/error: { code: -32601, message: No such method. } }
- fires: version/dual-era-routing
  in: [2025-11-25, 2026-07-28]
  args: [--protocol, 2026-07-28]
  when: { method: ping, revision: 2025-11-25 }
  set: { reply/result: $remove, reply/error: { code: -32602, message: The request lacks _meta. } }
- { fires: meta/required-fields, skip: [meta] }
- fires: meta/client-info-optional
  when: { reply/result: "*", message/params/_meta/io.modelcontextprotocol~1clientInfo: null }
  set: &refuse { reply/result: $remove, reply/error: { code: -32602, message: Not for this client. } }
- fires: meta/client-info-neutral
  when: { message/params/_meta/io.modelcontextprotocol~1clientInfo/name: another-client }
  set: { reply/result/tools/0: $remove }
- fires: stateless/no-carried-context
  bends:
    - { when: { method: server/discover }, world: { notes/discovered: true } }
    - { when: { method: tools/list, refusal: null, notes/discovered: null }, set: *refuse }
- fires: stateless/any-connection
  bends:
    - { when: { method: server/discover }, world: { notes/discovered: true } }
    - { when: { message/params/cursor: from-3, notes/discovered: null }, set: *refuse }
- fires: stateless/no-server-requests
  when: { method: tools/call }
  set: { before/-: { id: 1, method: harbour/who } }
- fires: stateless/removed-methods
  when: { method: ping }
  set:
    reply/error: $remove
    reply/result:
      resultType: complete
      _meta: { io.modelcontextprotocol/serverInfo: { name: office, version: "1" } }
- fires: result/type-known
  when: &listing { name: list_harbours, refusal: null }
  set: { reply/result/resultType: later }
- fires: extensions/fallback
  world: { capabilities/extensions: { com.example/later: {} } }
  when: *listing
  set: { reply/result/resultType: later }
