servers:
  a:
    server_description: CRM: hunter2
