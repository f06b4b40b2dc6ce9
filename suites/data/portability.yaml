# What model APIs and hosts refuse in their default modes. Each rule names its source, and findings cite it.
# `export` keeps to the same rules.
# A name is ASCII letters, digits and `marks`; with `like_identifier`, it starts with a letter or `_`.
- check: portability/anthropic
  name: Anthropic's API
  rules:
    - tool-name: { marks: "_-", longest: 128 }
      source: https://platform.claude.com/docs/en/agents-and-tools/tool-use/define-tools
    - root-lacks: [oneOf, anyOf, allOf]
      source: https://github.com/anthropics/claude-code/issues/5973
    - parameter-names: { marks: "_.-", longest: 64 }
      source: https://github.com/diegosouzapw/OmniRoute/issues/13552
    - dialect: draft-2020-12
      source: https://github.com/Dokploy/mcp/issues/74

- check: portability/openai
  name: OpenAI's API
  rules:
    - tool-name: { marks: "_-", longest: 64 }
      source: https://github.com/openai/openai-python/blob/main/src/openai/types/shared/function_definition.py
    - root-lacks: [oneOf, anyOf, allOf, enum, not]
      source: https://github.com/nspady/google-calendar-mcp/issues/39
    - root-has: properties
      source: https://github.com/github/github-mcp-server/issues/1548
    - arrays-have-items: { except_under: [] }
      source: https://github.com/PrefectHQ/fastmcp/issues/2464

- check: portability/gemini
  name: Gemini's API
  rules:
    - tool-name: { marks: "_.:-", longest: 128, like_identifier: true }
      source: &genai https://github.com/googleapis/python-genai/blob/main/google/genai/types.py
    - parameter-names: { marks: "_", longest: 64, like_identifier: true }
      source: *genai
    - most-tools: 512
      source: *genai
    # That field has no `$schema` either, but a host can drop that without changing what the schema means.
    - nested-lack:
        keywords: [$ref, const, oneOf, allOf, exclusiveMinimum, exclusiveMaximum]
        only_in: parameters
        not_in: parametersJsonSchema
      source: *genai

- check: portability/vscode
  name: VS Code
  rules:
    - arrays-have-items: { except_under: [$defs, definitions, prefixItems] }
      source: https://github.com/microsoft/vscode/issues/246119
