servers:
  both: {server_url: "https://a.example.com", command: run}
  neither: {allowed_tools: [a]}
  child: {command: run, headers: {A: hunter2}, env: {A=hunter2: ""}}
  remote: {server_url: "a.example.com/hunter2", env: {A: b}, server_label: other}
  twice: {server_url: "https://a.example.com", authorization: hunter2, headers: {authorization: hunter2}}
  headers:
    server_url: https://a.example.com
    headers: {Bearer hunter2: a, A: "hunter2\nB: c", a: b, Content-Length: 1}
    oauth: {grant: client_credentials}
  loop: {command: tamis, args: [stdio, -c, connections.yaml]}
  unvouched: {server_url: "https://a.example.com", oauth: {client_id: a, client_secret: hunter2}}
allow_urls: ["http://127.0.0.1:3001/hunter2"]
allow_hosts: ["*.example.com"]
oidc: {issuer: "https://id.example.com"}
