servers:
  a: {server_description: été}
