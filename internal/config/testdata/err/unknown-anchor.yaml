servers:
  a:
    authorization: *hunter2
