import type { Logger } from "pino";
import type { Config } from "../config/schema.ts";
import type { DataFolder } from "../data/folder.ts";
import type { Quota } from "../history/quota.ts";
import type { Outside } from "../network/outside.ts";
import type { Charge } from "../runtime/runtime.ts";
import type { CallRates } from "../tenants/call-rates.ts";
import type { Metrics } from "../tenants/metrics.ts";
import type { Refusals } from "../tenants/refusals.ts";
import type { Containers } from "./containers.ts";
import type { Records } from "./records.ts";
import type { Sandbox } from "./sandbox.ts";

/** What all the sandboxes of a gateway share. */
export interface SandboxServices {
  config: Config;
  folder: DataFolder;
  records: Records;
  containers: Containers;
  outside: Outside;
  logger: Logger;
  metrics: Metrics;
  refusals: Refusals;
  callRates: CallRates;
  /** Any other process has no pool, and its unnamed sandboxes end with it. */
  isServer: boolean;
  /** The label of the containers that end with this process. */
  processInstance: string;
  /** Resolves once one more sandbox may run, or throws why not. */
  admit(sandbox: Sandbox): Promise<void>;
  countRunning(): number;
  quotaOf(tenant: string): Quota;
  /** For one stop or snapshot. */
  chargeTo(tenant: string): Charge;
}
