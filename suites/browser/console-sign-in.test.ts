import { once } from "node:events";
import { expect } from "vitest";
import { serveIssuer } from "../../test/fixtures/issuer.ts";
import { button, callRow, consoleTest, expectText, link } from "./console.ts";

const { issuer, provider } = await serveIssuer({
  clients: [
    {
      client_id: "console",
      token_endpoint_auth_method: "none",
      grant_types: ["authorization_code", "refresh_token"],
      // A native client may come back to any port, and the gateway's is not known yet.
      application_type: "native",
      redirect_uris: ["http://127.0.0.1/"],
    },
  ],
  issueRefreshToken: () => true,
  features: {
    resourceIndicators: { getResourceServerInfo: () => ({ scope: "", accessTokenFormat: "jwt", accessTokenTTL: 5 }) },
  },
});

const test = await consoleTest({
  config: { tenants: { acme: {} }, oidc: { issuer, client_id: "console" } },
});

const makeToken = async (gateway, ...options) =>
  JSON.parse((await gateway.cli(["token", "create", "--tenant", "acme", "--json", ...options])).stdout);

async function signOn(page, login) {
  await page.getByRole("button", { name: "Continue with" }).click();
  await page.locator("[name=login]").fill(login);
  await page.locator("[name=password]").fill("any");
  await page.keyboard.press("Enter");
  await button(page, "Continue").click();
}

test("the printed link signs in once, and leaves the address bar", async ({ gateway, page }) => {
  await expect.poll(() => gateway.output).toContain("#sign-in=");
  const [printed] = /\S+#sign-in=\S+/.exec(gateway.output);
  await page.goto(printed);
  await page.getByText("Connect a client").waitFor();
  expect(page.url()).toBe(`${gateway.url}/`);
  await button(page, "Sign out").click();
  await page.getByLabel("Token").waitFor();

  await page.goto(printed);
  await expectText(page.getByRole("alert")).toContain("has been used");
  await page.getByLabel("Token").fill("wrong");
  await page.keyboard.press("Enter");
  await expectText(page.getByRole("alert")).toContain("The token is not valid");
});

test("an admin sees every tenant, and an auditor reads their own until the token is revoked", async ({
  gateway,
  page,
  open,
  session,
}) => {
  const [user, auditor] = await Promise.all([makeToken(gateway), makeToken(gateway, "--role", "auditor")]);
  const theirs = await gateway.connect({ path: "/mcp/theirs", token: user.token });
  const [write] = await Promise.all([theirs.run("echo secret > a.txt"), session.sh("true")]);
  const tenants = page.locator("tbody td:nth-child(2)");
  await open();
  await expect.poll(async () => (await tenants.allTextContents()).sort()).toEqual(["acme", "default"]);
  await expectText(page.locator(".recent .tenant")).toBe("acme");
  await button(page, "Sign out").click();
  await page.getByLabel("Token").waitFor();

  await open("", auditor.token);
  await expectText(page.locator("tbody a")).toBe("theirs");
  await link(page.getByRole("table"), "theirs").click();
  await expectText(callRow(page, write)).toContain("+secret");
  expect(
    await page
      .getByRole("main")
      .getByText(/Undo|Restore|Remove|Terminal/)
      .count(),
  ).toBe(0);
  await gateway.cli(["token", "revoke", auditor.id]);
  await page.getByLabel("Token").waitFor();
});

test("single sign-on comes back to the same page, and lasts for as long as the issuer renews it", async ({
  gateway,
  page,
}) => {
  const renewal = once(provider, "refresh_token.consumed");
  await page.goto(`${gateway.url}/#/connect`);
  await signOn(page, "acme");
  await expectText(page.locator(".sidebar footer")).toBe("useracme");
  expect(page.url()).toBe(`${gateway.url}/#/connect`);
  const [{ grantId }] = await renewal;
  await page.waitForResponse((response) => response.url().includes("/api/") && response.ok());
  await (await provider.Grant.find(grantId)).destroy();
  await page.getByLabel("Token").waitFor();
});

test("single sign-on says why it refuses someone, and takes no code that this tab did not ask for", async ({
  gateway,
  page,
}) => {
  await page.goto(`${gateway.url}/?code=a&state=b`);
  await expectText(page.getByRole("alert")).toContain("not begun in this tab");
  await signOn(page, "stranger");
  await page.getByText("names no tenant").waitFor();
});
