import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import fc from "fast-check";
import { generateKeyPair, SignJWT } from "jose";
import { expect } from "vitest";
import { tenantName } from "../../src/config/tenants.ts";
import { callerFrom, tenantOfClaim } from "../../src/tenants/claims.ts";
import { fuzz } from "../fixtures/fuzz.ts";
import { serveIssuer } from "../fixtures/issuer.ts";
import { openSession } from "../fixtures/session.ts";
import { testWith } from "../fixtures/test.ts";

const { issuer, privateKey } = await serveIssuer({
  scopes: ["openid", "berth"],
  extraTokenClaims: () => ({ groups: ["engineering"] }),
  features: {
    registration: { enabled: true },
    resourceIndicators: { getResourceServerInfo: () => ({ scope: "berth", accessTokenFormat: "jwt" }) },
  },
});

const roles = { user: ["engineering"], auditor: ["security"], admin: ["platform"] };
const test = testWith({
  config: { oidc: { issuer, scopes: ["berth"], roles }, tenants: { "*": {}, acme: { claims: ["ACME Inc."] } } },
});
const CALLBACK = `${issuer}/callback`;

/** Does what a person does in a browser: follows redirects, signs in and consents. Gives the code. */
async function signIn(start, login) {
  const cookies = new Map();
  let [url, body] = [new URL(start), undefined];
  for (let step = 0; step < 12 && !url.href.startsWith(CALLBACK); step++) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const prompt = /name="prompt" value="(\w+)"/.exec(await response.text())?.[1];
    body = prompt && new URLSearchParams({ prompt, login, password: "any" });
    url = new URL(response.headers.get("location") ?? url, url);
  }
  return url.searchParams.get("code");
}

function sign(gateway, claims, key = privateKey) {
  const usual = {
    iss: issuer,
    aud: `${gateway.url}/mcp`,
    exp: Date.now() / 1000 + 60,
    sub: "ada",
    groups: ["engineering"],
  };
  return new SignJWT({ ...usual, ...claims }).setProtectedHeader({ alg: "RS256", kid: "key" }).sign(key);
}

async function whoIs(gateway, claims, key) {
  const token = await sign(gateway, claims, key);
  const response = await gateway.fetch("/api/session", { headers: { authorization: `Bearer ${token}` } });
  return response.ok ? response.json() : response.status;
}

test("the SDK's client finds the issuer, registers, signs in and calls a tool", async ({ gateway }) => {
  const kept = {};
  const authProvider = {
    redirectUrl: CALLBACK,
    clientMetadata: { redirect_uris: [CALLBACK], token_endpoint_auth_method: "none" },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => Object.assign(kept, { client }),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => Object.assign(kept, { tokens }),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => Object.assign(kept, { verifier }),
    redirectToAuthorization: (url) => Object.assign(kept, { url }),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL("/mcp/work", gateway.url), { authProvider });
  const first = transport();
  await expect(openSession(first)).rejects.toThrow(UnauthorizedError);
  await first.finishAuth(await signIn(kept.url, "ada"));

  const session = await openSession(transport());
  expect(await session.sandbox("info")).toMatchObject({ tenant: "ada", name: "work" });
  expect(gateway.events(session.id, "ada").find(({ type }) => type === "call.started").actor).toBe("oidc:ada");
  await session.client.close();
});

test("a token is refused for a wrong issuer, audience, expiry or key", async ({ gateway }) => {
  const now = Date.now() / 1000;
  for (const claims of [
    { iss: `${issuer}/other` },
    { aud: "other" },
    { exp: now - 1 },
    { exp: undefined },
    { nbf: now + 600 },
  ])
    expect(await whoIs(gateway, claims), JSON.stringify(claims)).toBe(401);
  expect(await whoIs(gateway, {}, (await generateKeyPair("RS256")).privateKey)).toBe(401);
});

test.for([
  [{ iss: `${issuer}/` }, `Its \`iss\` is "${issuer}/", and this server takes "${issuer}"`],
  [{ aud: ["account"] }, 'Its `aud` is ["account"], and this server takes "http'],
])("the refusal of a token with %j names the claim", async ([claims, reason], { gateway }) => {
  const headers = { authorization: `Bearer ${await sign(gateway, claims)}` };
  expect((await (await gateway.fetch("/api/session", { headers })).json()).error.message).toContain(reason);
});

test("a link ends when the token that made it does", async ({ gateway }) => {
  const exp = Math.floor(Date.now() / 1000) + 600;
  const session = await gateway.connect({ token: await sign(gateway, { exp }) });
  expect(Date.parse((await session.sandbox("link", { path: "." })).expires)).toBe(exp * 1000);
});

test("claims give the tenant and the role", async ({ gateway }) => {
  expect(await whoIs(gateway, { sub: "ACME Inc.", groups: ["security"] })).toMatchObject({
    tenant: "acme",
    role: "auditor",
    all_tenants: false,
  });
  expect(await whoIs(gateway, { groups: "platform" })).toMatchObject({ role: "admin" });
  expect((await whoIs(gateway, { sub: "default" })).tenant).toMatch(/^default--/);
  expect(await whoIs(gateway, { groups: ["sales"] })).toBe(403);
  expect(await whoIs(gateway, { sub: undefined })).toBe(403);
  for (const sub of ["stranger", "constructor", "*"])
    expect(() => callerFrom({ sub }, { tenant_claim: "sub" }, { acme: {} })).toThrow("names no tenant");
});

test("any claim's value gets a safe name that is its own", () => {
  const value = fc.oneof(fc.string({ unit: "binary" }), fc.string(), fc.constantFrom("default", "nul", "a.", "../a"));
  return fuzz(500, [value], (text) => {
    const values = [...new Set([text, text.toUpperCase(), `${text}.`, tenantOfClaim(text)])];
    const names = values.map(tenantOfClaim);
    expect(new Set([...names, "default"]).size).toBe(values.length + 1);
    for (const name of names) tenantName.parse(name);
  });
});

test("client-config gives web clients a URL to sign in at or, with no issuer, one that holds the token", async ({
  gateway,
}) => {
  expect((await gateway.cli(["client-config", "chatgpt"])).stdout).toBe(`${gateway.url}/mcp\n`);
  gateway.configure({});
  expect((await gateway.cli(["client-config", "notion"])).stdout).toBe(`${gateway.url}/k/test-token/mcp\n`);
});
