- { fires: tools/schemas-valid, world: { tools/3/inputSchema/properties/number/type: int } }
- fires: tools/schema-dialect-recommended
  world: { tools/3/inputSchema/$schema: "http://json-schema.org/draft-07/schema#" }
- { fires: tools/name-format, world: { tools/3/name: delete mooring } }
- fires: [tools/name-unique, resources/uri-unique, prompts/name-unique, resources/template-syntax]
  world:
    tools/2/name: list_harbours
    resources/1/uri: "harbour://notices"
    prompts/0/name: write_logbook
    prompts/0/arguments: []
    resourceTemplates/0/uriTemplate: "harbour://berths/{berth"
- { fires: tools/x-mcp-header-name, world: { tools/3/inputSchema/properties/number/x-mcp-header: Buoy Number } }
- fires: [tools/x-mcp-header-placement, tools/x-mcp-header-no-secrets]
  world:
    tools/3/inputSchema/properties/depth:
      type: number
      description: Metres of water at low tide.
      x-mcp-header: Depth
    tools/3/inputSchema/properties/password:
      type: string
      description: The owner's password.
      x-mcp-header: Password
