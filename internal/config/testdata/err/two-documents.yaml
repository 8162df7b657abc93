servers: {}
---
profiles: {}
