// Preloaded into server-everything, which would listen on a fixed port of every interface.
import { type AddressInfo, Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function (this: Server): Server {
  return listen.call(this, { host: "127.0.0.1", port: 0 }, () => {
    console.log(`listening on http://127.0.0.1:${(this.address() as AddressInfo).port}`);
  });
};
