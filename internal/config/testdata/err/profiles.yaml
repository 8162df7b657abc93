servers:
  crm: {command: run}
profiles:
  a:
    keys: [tamis_hunter2, "sha256:hunter2", "sha256:ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"]
    servers: {cmr: {}, crm: {command: other}}
    models: []
    rate_limit: 60
  b:
    keys: ["sha256:ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"]
    claims: {groups: [a]}
    servers: []
  c: {claims: {groups: []}}
