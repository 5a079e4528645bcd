import ipaddr from "ipaddr.js";
import { z } from "zod";
import { size } from "./units.ts";

/** A tenant's name is a folder's, so no two may be one to a file system that ignores case or a final dot. */
export const tenantName = z
  .string()
  .regex(
    /^[a-z0-9]([a-z0-9_.-]{0,61}[a-z0-9])?$/,
    "a tenant's name has up to 63 small letters, digits, _, . and -, and starts and ends with a letter or digit",
  )
  .refine((name) => !/^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/.test(name), "Windows keeps this name for a device");

/** An address, or a range of them. Short forms such as `10.1`, which parsers read in several ways, are refused. */
export const addressRanges = z.array(
  z.string().refine(
    (text) => {
      const [address = ""] = text.split("/");
      const plain = ipaddr.IPv4.isValidFourPartDecimal(address) || ipaddr.IPv6.isValid(address);
      return plain && (address === text || ipaddr.isValidCIDR(text));
    },
    { error: ({ input }) => `expected an address or a range such as 192.0.2.0/24, not ${JSON.stringify(input)}` },
  ),
);

const count = z.int().min(0);
const claimValues = z.array(z.string().min(1));

const tenant = z.strictObject({
  /** Left out: every profile that reaches nothing of the operator's. */
  profiles: z.array(z.string()).optional(),
  /** The values of `oidc.tenant_claim` that mean this tenant, besides its name. */
  claims: claimValues.optional(),
  max_sandboxes: count,
  max_named: count,
  max_memory: size,
  max_history: size,
  max_archives: size,
  max_snapshots: count,
  max_streams: count,
  calls_per_minute: count,
  allowed_ips: addressRanges.optional(),
});

export const tenants = z.record(
  z.string().check((context) => {
    const message = context.value !== "*" && tenantName.safeParse(context.value).error?.issues[0]?.message;
    if (message) context.issues.push({ code: "custom", message, input: context.value });
  }),
  tenant.partial().nullable(),
);

export const secureUrl = z
  .url({ protocol: /^https?$/, error: "expected an https URL", abort: true })
  .refine(
    (url) => /^https:/i.test(url) || ["localhost", "127.0.0.1", "[::1]"].includes(new URL(url).hostname),
    "expected an https URL: plain http is only for this machine",
  );

export const oidc = z.strictObject({
  issuer: secureUrl,
  /** Left out: the gateway's own MCP URL. */
  audience: z.string().min(1).optional(),
  /** Left out: what the issuer's metadata names. */
  jwks_uri: secureUrl.optional(),
  /** Of the console, as a public client of the issuer. Left out, it offers no single sign-on. */
  client_id: z.string().min(1).optional(),
  /** What clients are told to ask for. */
  scopes: z.array(z.string().regex(/^[!#-[\]-~]+$/, "expected one OAuth scope")).optional(),
  tenant_claim: z.string().min(1).default("sub"),
  /** Left out: everyone is a user. */
  roles: z
    .strictObject({
      claim: z.string().min(1).default("groups"),
      user: claimValues.default([]),
      auditor: claimValues.default([]),
      auditor_of_all: claimValues.default([]),
      admin: claimValues.default([]),
    })
    .optional(),
});

export type Tenant = z.infer<typeof tenant>;
export type WrittenTenants = z.infer<typeof tenants>;
export type OidcSettings = z.infer<typeof oidc>;

const limited: Tenant = {
  max_sandboxes: 20,
  max_named: 200,
  max_memory: 40 * 2 ** 30,
  max_history: 5 * 2 ** 30,
  max_archives: 10 * 2 ** 30,
  max_snapshots: 50,
  max_streams: 1000,
  calls_per_minute: 6000,
};

const unlimited: Tenant = {
  max_sandboxes: Number.POSITIVE_INFINITY,
  max_named: Number.POSITIVE_INFINITY,
  max_memory: Number.POSITIVE_INFINITY,
  max_history: limited.max_history,
  max_archives: limited.max_archives,
  max_snapshots: Number.POSITIVE_INFINITY,
  max_streams: Number.POSITIVE_INFINITY,
  calls_per_minute: Number.POSITIVE_INFINITY,
};

/** A tenant's settings, with the defaults filled in. `*` never covers `default`, which is the operator's own. */
export function tenantNamed({ tenants }: { tenants: WrittenTenants }, name: string): Tenant {
  if (name === "default") return { ...unlimited, ...tenants.default };
  return { ...limited, ...tenants[Object.hasOwn(tenants, name) ? name : "*"] };
}
