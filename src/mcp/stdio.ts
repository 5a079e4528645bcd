import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Environment } from "../config/environment.ts";
import { profileNamed } from "../config/profiles.ts";
import { createGateway } from "../gateway.ts";
import { checkName } from "../sandboxes/names.ts";
import { admin } from "../tenants/caller.ts";
import { connectionOf } from "./call.ts";
import { createServer } from "./server.ts";

export interface StdioOptions {
  sandbox?: string;
  profile?: string;
}

/** The SDK ends the connection at this size. Below it, a call that is too large gets an error. */
const MAX_MESSAGE = 128 * 1024 * 1024;

/** Serves one client on stdin and stdout, until it leaves or `stopped` resolves. The process is its conversation. */
export async function runStdio(
  environment: Environment,
  { sandbox, profile }: StdioOptions,
  stopped: Promise<void>,
): Promise<void> {
  if (sandbox !== undefined) checkName(sandbox);
  const gateway = await createGateway(environment, "private");
  profileNamed(gateway.config, profile);
  const connection = connectionOf({ ...admin, id: "stdio" }, { name: sandbox, profile, session: randomUUID() });
  const onerror = (error: Error): void => gateway.logger.warn(error.message);
  gateway.start(profile).catch(onerror);

  const server = serveStdio(() => createServer(gateway, connection), {
    transport: new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_MESSAGE }),
    onerror,
  });
  await Promise.race([stopped, once(process.stdin, "end")]);
  await server.close();
  await gateway.close();
}
