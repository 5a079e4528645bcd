import { randomBytes } from "node:crypto";
import { type Logger, pino } from "pino";
import type { Environment } from "./config/environment.ts";
import { loadConfig } from "./config/load.ts";
import { profileNamed } from "./config/profiles.ts";
import type { Config } from "./config/schema.ts";
import { type DataFolder, openDataFolder } from "./data/folder.ts";
import { tryLock } from "./data/lock.ts";
import { type Outside, realOutside } from "./network/outside.ts";
import { Previews } from "./network/previews.ts";
import { secretValue } from "./network/secrets.ts";
import { openRuntime } from "./runtime/open.ts";
import { checkRoom } from "./sandboxes/capacity.ts";
import { Containers } from "./sandboxes/containers.ts";
import { Conversations } from "./sandboxes/conversations.ts";
import { MemoryGauge } from "./sandboxes/memory-gauge.ts";
import { Pool } from "./sandboxes/pool.ts";
import { Records } from "./sandboxes/records.ts";
import { Sandboxes } from "./sandboxes/sandboxes.ts";
import { Snapshots } from "./sandboxes/snapshots.ts";
import { StartQueue } from "./sandboxes/start-queue.ts";
import { Upkeep } from "./sandboxes/upkeep.ts";
import { Addresses } from "./tenants/addresses.ts";
import { CallRates } from "./tenants/call-rates.ts";
import { FairShare } from "./tenants/fair-share.ts";
import { Links } from "./tenants/links.ts";
import { Metrics } from "./tenants/metrics.ts";
import { OpenRequests } from "./tenants/open-requests.ts";
import { Refusals } from "./tenants/refusals.ts";
import { Tokens } from "./tenants/tokens.ts";
import { BerthError } from "./wire/errors.ts";
import { Queues } from "./wire/queues.ts";

/** All that the ways in (HTTP, stdio) are served from. */
export interface Gateway {
  config: Config;
  folder: DataFolder;
  logger: Logger;
  outside: Outside;
  previews: Previews;
  records: Records;
  sandboxes: Sandboxes;
  conversations: Conversations;
  links: Links;
  memory: MemoryGauge;
  containers: Containers;
  tokens: Tokens;
  openRequests: OpenRequests;
  addresses: Addresses;
  refusals: Refusals;
  metrics: Metrics;
  fairShare: FairShare;
  /** For reading a history from the data folder, which holds all its timeline in memory. */
  readings: Queues;
  /** Adopts what an earlier gateway left, and gets the images and the pool ready. Throws why it could not. */
  start(profile?: string): Promise<void>;
  /** Throws the reason if no sandbox could be made now. */
  checkHealth(): Promise<void>;
  close(): Promise<void>;
}

/**
 * Builds the object graph. A data folder has one `server`, which keeps the pool and looks after all its sandboxes.
 * Any number of `private` gateways run beside it, each of whose unnamed sandboxes end with it.
 */
export async function createGateway(environment: Environment, kind: "server" | "private"): Promise<Gateway> {
  const logger = pino(
    { level: environment.logLevel, base: undefined, timestamp: pino.stdTimeFunctions.isoTime },
    process.stderr,
  );
  // One request's fault must not end every other session.
  process.on("unhandledRejection", (err) => logger.error({ err }, "a promise was left rejected"));
  const config = loadConfig(environment);
  const folder = openDataFolder(environment.dataDir);
  const isServer = kind === "server";
  if (isServer && !(await tryLock(folder, "serve"))) {
    throw new BerthError("BUSY", `Another \`berth serve\` is already using the data folder ${folder.path}.`, {
      hint: "Stop it, or set BERTH_DATA_DIR to another folder.",
    });
  }

  const outside = realOutside(environment.port);
  // A private gateway may never use the profile whose secret it lacks.
  const secrets = isServer ? [...config.profiles.values()].flatMap((profile) => profile.secrets) : [];
  for (const secret of secrets) secretValue(secret, outside.variables);

  const runtime = await openRuntime(config, environment, folder, logger);
  await runtime.vet([...config.profiles.values()]);
  const records = new Records(folder.path);
  const fairShare = new FairShare();
  const containers = new Containers(runtime, config, new StartQueue(fairShare));
  const pool = isServer ? new Pool(containers, folder.instance, logger) : undefined;
  const processInstance = randomBytes(8).toString("hex");
  const tokens = new Tokens(folder.path);
  const metrics = new Metrics();
  const refusals = new Refusals(config.audit ? folder.path : undefined, logger, metrics);
  const callRates = new CallRates(config);
  const sandboxes = new Sandboxes(
    { config, folder, records, containers, outside, logger, isServer, processInstance, metrics, refusals, callRates },
    new Snapshots(folder.path, runtime, config),
    pool,
  );
  const conversations = new Conversations(isServer ? sandboxes.refresh() : []);
  const upkeep = new Upkeep({ sandboxes, conversations, runtime, config, instance: folder.instance, logger });

  return {
    config,
    folder,
    logger,
    outside,
    previews: new Previews(folder.secret),
    records,
    sandboxes,
    conversations,
    containers,
    tokens,
    openRequests: new OpenRequests(tokens, config),
    addresses: new Addresses(config),
    refusals,
    metrics,
    fairShare,
    readings: new Queues(4),
    links: new Links(folder.secret, config.link_expiry),
    memory: new MemoryGauge(runtime, config),
    async start(name) {
      const profile = profileNamed(config, name);
      if (isServer) upkeep.start();
      pool?.stock(profile);
      await runtime.prepare(profile);
    },
    async checkHealth() {
      await runtime.check();
      await containers.checkReady(profileNamed(config));
      checkRoom({ tenant: "default", profile: "default" }, sandboxes.all(), config);
    },
    async close() {
      upkeep.stop();
      await Promise.allSettled([pool?.close(), ...sandboxes.all().map((sandbox) => sandbox.close())]);
    },
  };
}
