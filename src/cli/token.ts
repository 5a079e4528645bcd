import { Command, Option } from "commander";
import { type Caller, roles } from "../tenants/caller.ts";
import type { TokenRecord, Tokens } from "../tenants/tokens.ts";
import { BerthError } from "../wire/errors.ts";
import { examples, print, printJson } from "./print.ts";

interface CreateOptions extends Pick<Caller, "tenant" | "role" | "sandbox" | "allTenants"> {
  expires?: string;
  note?: string;
  json?: boolean;
}

export function tokenCommand(): Command {
  const token = new Command("token")
    .description("make, list and revoke tokens in the data folder; a running gateway follows at once")
    .addHelpText("after", examples("berth token create --tenant acme --expires 30d"));
  token
    .command("create")
    .description("make a token and print it, this once: only its hash is kept")
    .option("--tenant <name>", "whose sandboxes it reaches", "default")
    .addOption(new Option("--role <role>", "an auditor only reads history").choices(roles).default("user"))
    .option("--sandbox <name>", "reach only the sandbox of this name")
    .option("--all-tenants", "let an auditor read every tenant's history")
    .option("--expires <time>", "how long it lasts, such as 12h or 30d (default: until revoked)")
    .option("--note <text>", "whose it is, or what it is for")
    .option("--json", "print JSON")
    .addHelpText("after", examples("berth token create --tenant acme --expires 30d --json"))
    .action(create);
  token
    .command("list")
    .description("list the tokens that are not revoked")
    .option("--json", "print JSON")
    .addHelpText("after", examples("berth token list"))
    .action(async ({ json }: { json?: boolean }) => {
      const tokens = (await openTokens()).list();
      if (json) printJson({ tokens });
      else print(tokens.map(describe).join("\n") || "There are no tokens but the admin's.");
    });
  token
    .command("revoke")
    .description("end a token, with its open streams, links and previews")
    .argument("<id>", "as `token list` shows it")
    .option("--json", "print JSON")
    .addHelpText("after", examples("berth token revoke tok_5f3a9c01b7e2"))
    .action(async (id: string, { json }: { json?: boolean }) => {
      (await openTokens()).revoke(id);
      if (json) printJson({ id, revoked: true });
      else print(`Revoked ${id}.`);
    });
  return token;
}

async function create({ tenant, role, sandbox, allTenants, expires, note, json }: CreateOptions): Promise<void> {
  const { tenantName } = await import("../config/tenants.ts");
  const { duration } = await import("../config/units.ts");
  const { checkName } = await import("../sandboxes/names.ts");
  const badName = tenantName.safeParse(tenant).error?.issues[0];
  if (badName) throw wrong(`--tenant ${JSON.stringify(tenant)}: ${badName.message}`);
  if (sandbox !== undefined) checkName(sandbox);
  if (sandbox !== undefined && (role === "admin" || allTenants))
    throw wrong("--sandbox cannot go with --role admin or --all-tenants, which reach every sandbox");
  if (allTenants && role === "user") throw wrong("--all-tenants needs --role auditor");
  const end =
    expires === undefined ? undefined : new Date(Date.now() + Number(duration.safeParse(expires).data) * 1000);
  if (end && Number.isNaN(end.getTime()))
    throw wrong(`--expires takes a time such as 12h or 30d, not ${JSON.stringify(expires)}`);

  const wanted = { tenant, role, sandbox, all_tenants: allTenants, note, expires: end?.toISOString() };
  const { id, token, ...rest } = (await openTokens()).create(wanted);
  if (json) return printJson({ id, token, ...rest });
  process.stderr.write(`Made ${id} (${role}, tenant ${tenant}). The token is shown only this once:\n`);
  print(token);
}

async function openTokens(): Promise<Tokens> {
  const { readEnvironment } = await import("../config/environment.ts");
  const { openDataFolder, readFormat } = await import("../data/folder.ts");
  const { Tokens } = await import("../tenants/tokens.ts");
  const { dataDir } = readEnvironment();
  if (!readFormat(dataDir))
    process.stderr.write(`No gateway has used ${dataDir} yet. If yours has another data folder, set BERTH_DATA_DIR.\n`);
  return new Tokens(openDataFolder(dataDir).path);
}

function describe({ id, tenant, role, sandbox, all_tenants, expires, note }: TokenRecord): string {
  const end = expires && `${Date.parse(expires) > Date.now() ? "expires" : "expired"} ${expires}`;
  const reach = all_tenants ? "all tenants" : sandbox && `sandbox ${sandbox}`;
  return [id, role.padEnd(7), tenant, reach, end, note && JSON.stringify(note)].filter(Boolean).join("  ");
}

function wrong(fault: string): BerthError {
  return new BerthError("INVALID_ARGUMENT", `${fault}.`);
}
