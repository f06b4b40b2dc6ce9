- { fires: mrtr/declared-capabilities, skip: [capability] }
- fires: mrtr/asks-again
  when: { message/params/inputResponses: {} }
  set: &refuse
    before: []
    reply/result: $remove
    reply/error: { code: -32602, message: The answers are not the ones asked for. }
- { fires: mrtr/responses-validated, skip: [responses] }
- { fires: mrtr/extra-responses-ignored, when: { message/params/inputResponses/mcproof_unasked: "*" }, set: *refuse }
- { fires: mrtr/state-integrity, skip: [state-seal, state-arguments] }
- { fires: mrtr/state-bound, skip: [state-arguments] }
- fires: elicitation/refusal-handled
  when: { message/params/inputResponses/boat/action: decline }
  set: { reply/result: $remove, reply/error: { code: -32603, message: The answer has no content. } }
- fires: elicitation/mode-declared
  world: { questions/find_route/requests/boat/params: { mode: url, message: Sign in., url: "https://example.com/in" } }
- fires: elicitation/complete-notice
  in: 2025-11-25
  when: { name: get_tide }
  set: { before/-: { method: notifications/elicitation/complete, params: { elicitationId: never-given } } }
- fires: sampling/tools-declared
  world:
    questions/find_route:
      needs: &needs { sampling: {}, elicitation: {} }
      requests: { plan: { method: sampling/createMessage, params: { messages: [], maxTokens: 9, tools: [] } } }
- fires: sampling/context-declared
  world:
    questions/find_route:
      needs: *needs
      requests:
        plan: { method: sampling/createMessage, params: { messages: [], maxTokens: 9, includeContext: thisServer } }
