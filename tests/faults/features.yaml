- fires: resources/read-answered
  when: { method: resources/read }
  set: &absent { reply/result: $remove, reply/error: { code: -32601, message: No such method. } }
- fires: resources/listed-readable
  when: { name: "harbour://fees" }
  set: &broken { reply/result: $remove, reply/error: { code: -32603, message: The file is gone. } }
- { fires: resources/not-found, when: { refusal: resource }, set: { reply/error/code: -32002 } }
- { fires: resources/not-found, in: 2025-11-25, when: { refusal: resource }, set: { reply/error/code: -32603 } }
- fires: resources/uri-validated
  in: 2025-11-25
  when: { name: "::not a uri::" }
  set: { reply/error: $remove, reply/result: { contents: [] } }
- { fires: resources/subscribe-answered, in: 2025-11-25, when: { method: resources/subscribe }, set: *absent }
- { fires: resources/updated-sent, bends: [{ when: { name: get_tide }, world: { text: A gale is coming. } }] }
- fires: resources/updated-only-subscribed
  in: 2025-11-25
  when: { name: get_tide }
  set: { after/-: { method: notifications/resources/updated, params: { uri: "harbour://fees" } } }
- { fires: prompts/get-answered, when: { method: prompts/get }, set: *absent }
- { fires: prompts/listed-gettable, when: { name: write_logbook }, set: *broken }
- { fires: prompts/unknown-prompt, when: { method: prompts/get, refusal: prompt }, set: { reply/error/code: -32603 } }
- { fires: prompts/missing-argument, skip: [prompt-argument] }
- fires: completion/capability-declared
  when: { reply/result/capabilities: "*" }
  set: { reply/result/capabilities/completions: $remove }
- { fires: completion/answered, when: { method: completion/complete }, set: *absent }
- fires: completion/unsupported
  world: { capabilities/completions: $remove }
  when: { method: completion/complete }
  set: *broken
- { fires: completion/bad-params, when: { method: completion/complete, refusal: "*" }, set: *broken }
- { fires: resources/read-shape, when: { name: "harbour://berths/1" }, set: { reply/result/contents/0/uri: $remove } }
- fires: resources/not-found
  in: 2025-11-25
  when: { name: "harbour://mcproof-no-such-resource" }
  set: { reply/error: $remove, reply/result: { contents: [] } }
