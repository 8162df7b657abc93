servers: &a
  b: *a
