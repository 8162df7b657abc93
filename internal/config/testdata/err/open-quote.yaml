servers:
  a:
    authorization: "hunter2
    command: run
