servers:
  a:
    command: run
    allowed_tools: []
    denied_tools:
    allowed_prompts: []
    require_approval: []
    read_only:
    tools:
  b:
    command: run
    allowed_tool_names:
      # - search
    tools:
      search:
      get: {arguments: {id: {}, owner: {value: }}}
  c: {command: run, allowed_tools: {}}
  d: {command: run, allowed_tools: {tool_names: []}, require_approval: {never: {}}}
  e:
profiles:
