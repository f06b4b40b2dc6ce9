# What the unbent mock offers, and how it talks. A script edits this by pointer.
serverInfo: { name: harbour-office, version: 1.0.0 }
instructions: Look up harbours and their tides before planning a route.
capabilities:
  tools: { listChanged: true }
  resources: { listChanged: true, subscribe: true }
  prompts: { listChanged: true }
  logging: {}
  completions: {}
pageSize: 3
sessionId: RANDOM # over HTTP in the legacy era; RANDOM and COUNT are filled in, and null means no sessions
notes: {} # for bends to write, and to read in later scenes
serial: false # over stdio, finish each message before reading the next
lingers: false # over stdio, outlive the end of input
newline: "\n"
dribble: false # write a few bytes at a time

tools:
  - name: get_tide
    description: Gives the height of the next high water in one harbour.
    annotations: &reads { readOnlyHint: true, openWorldHint: false }
    inputSchema:
      type: object
      properties:
        harbour: { type: string, enum: [north, south], description: Which harbour to look at. }
        days: { type: integer, minimum: 1, maximum: 7, description: How many days ahead., x-mcp-header: Days }
      required: [harbour]
      additionalProperties: false
    outputSchema:
      type: object
      properties: { metres: { type: number, description: Height above chart datum. } }
      required: [metres]
  - name: list_harbours
    description: Names every harbour that this office looks after.
    annotations: *reads
    inputSchema: { type: object, properties: {}, additionalProperties: false }
  - name: find_route
    description: Works out a passage between the harbours, for a boat that the skipper names.
    annotations: *reads
    inputSchema:
      type: object
      properties: { scenic: { type: boolean, description: Whether to keep to the coast. } }
      additionalProperties: false
  - name: delete_mooring
    description: Gives up a mooring for good, so that another boat can take it.
    annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: false }
    inputSchema:
      type: object
      properties: { number: { type: integer, description: The number painted on the buoy. } }
      required: [number]
      additionalProperties: false
resources:
  - { uri: "harbour://notices", name: notices, description: Warnings to mariners in force today., mimeType: text/plain }
  - { uri: "harbour://fees", name: fees, description: What a night at a berth costs., mimeType: text/plain }
resourceTemplates:
  - { uriTemplate: "harbour://berths/{berth}", name: berth, description: Who lies at one berth. }
prompts:
  - name: brief_crew
    description: Drafts a safety talk for one passage.
    arguments: [{ name: harbour, description: Where the passage starts., required: true }]
  - { name: write_logbook, description: Drafts the entry for today., arguments: [] }
completions: [north, south]

# By tool. Any other tool answers with `text`, which is also what each resource and prompt holds.
results:
  get_tide: { content: [{ type: text, text: '{"metres":4.5}' }], structuredContent: { metres: 4.5 } }
text: All is calm.
# By tool: what a modern call has to declare, and what it is asked before it gets its result.
questions:
  find_route:
    needs: { elicitation: {} }
    requests:
      boat:
        method: elicitation/create
        params:
          message: Which boat will you take?
          requestedSchema: { type: object, properties: { boat: { type: string } } }
