import type { Config } from "../config/schema.ts";
import { tenantNamed } from "../config/tenants.ts";
import type { Charge, Runtime } from "../runtime/runtime.ts";
import { quotaExceeded } from "../tenants/quota.ts";
import { formatSize } from "../wire/text/size.ts";

const HINT =
  "Nothing was saved, and the files are still in the sandbox. Delete some of them, destroy a stopped sandbox, or drop a snapshot.";

/** Holds what a runtime keeps in the data folder, of a tenant's stopped sandboxes and snapshots, to `max_archives`. */
export class ArchiveQuota {
  /** By tenant: as last measured, with what has been charged since. Saves that run together share it. */
  private readonly used = new Map<string, number>();

  /** `owners` gives every sandbox and snapshot that may have an archive. */
  constructor(
    private readonly config: Config,
    private readonly runtime: Runtime,
    private readonly owners: () => { id: string; tenant: string }[],
  ) {}

  /** For one save. */
  chargeTo(tenant: string): Charge {
    const { max_archives } = tenantNamed(this.config, tenant);
    this.used.delete(tenant);
    return (bytes) => {
      let used = this.used.get(tenant);
      // A refusal never rests on an old measurement.
      if (used === undefined || used + bytes > max_archives) used = this.measure(tenant);
      if (used + bytes > max_archives) {
        const message = `The stopped sandboxes and snapshots of tenant ${tenant} would take more than its max_archives of ${formatSize(max_archives)}.`;
        throw quotaExceeded("max_archives", message, HINT);
      }
      this.used.set(tenant, used + bytes);
    };
  }

  private measure(tenant: string): number {
    const own = this.owners().filter((owner) => owner.tenant === tenant);
    return own.reduce((sum, { id }) => sum + this.runtime.archived(id), 0);
  }
}
