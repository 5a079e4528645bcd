// Loaded into the runner, it stands in for the internet: up.test is this machine's loopback, and no other name exists.
import dns from "node:dns/promises";
import { syncBuiltinESMExports } from "node:module";
import net from "node:net";

dns.lookup = async (name) => {
  if (name === "up.test") return [{ address: "93.184.215.14", family: 4 }];
  throw Object.assign(new Error("no such name"), { code: "ENOTFOUND" });
};
const { connect } = net;
net.connect = (options, ...rest) => connect(options.lookup ? { ...options, host: "127.0.0.1" } : options, ...rest);
syncBuiltinESMExports();
