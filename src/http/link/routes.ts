import { basename } from "node:path/posix";
import { type Context, Hono } from "hono";
import type { Transfer } from "../../calls/transfer.ts";
import type { Gateway } from "../../gateway.ts";
import type { Grant } from "../../tenants/links.ts";
import { asBerthError, BerthError } from "../../wire/errors.ts";
import type { Env } from "../env.ts";
import { errorResponse } from "../errors.ts";
import { letInByUrl, recordRefusal } from "../token.ts";
import { entryName, receiveUpload, sendDownload } from "../transfer.ts";
import { fileInForm } from "./form.ts";
import { failurePage, uploadPage } from "./page.ts";

/** Where the sandbox tool's links lead. A browser gets pages, and any other client JSON. */
export function createLinkRoutes(gateway: Gateway): Hono<Env> {
  const { links, sandboxes } = gateway;
  const app = new Hono<Env>();
  const withLink =
    (serve: typeof show) =>
    async (c: Context<Env>): Promise<Response> => {
      c.env.outgoing.setHeader("cache-control", "no-store").setHeader("x-content-type-options", "nosniff");
      const grant = links.open(c.req.param("signed") ?? "");
      c.set("caller", grant.caller);
      letInByUrl(gateway, grant.caller, c.env);
      const sandbox = sandboxes.find(grant.caller, grant.sandbox);
      if (!sandbox) throw new BerthError("SANDBOX_NOT_FOUND", "The sandbox that this link led to is gone.");
      return gateway.fairShare.run(grant.caller.tenant, () => serve(c, grant, { caller: grant.caller, sandbox }));
    };

  app.get("/:signed", withLink(show));
  app.on(["POST", "PUT"], "/:signed", withLink(receive));
  return app.onError((thrown, c) => {
    recordRefusal(gateway, c.get("caller"), c.env.incoming, thrown);
    return (isBrowser(c) ? failurePage : errorResponse)(asBerthError(thrown));
  });
}

async function show(c: Context<Env>, { path, upload }: Grant, transfer: Transfer): Promise<Response> {
  return upload ? uploadPage(path) : sendDownload(c, transfer, { path, archive: path.endsWith("/") });
}

async function receive(c: Context<Env>, { path, upload }: Grant, transfer: Transfer): Promise<Response> {
  if (!upload) throw new BerthError("DENIED", "This link is for a download.");
  const { incoming } = c.env;
  const isForm = /^multipart\/form-data/i.test(incoming.headers["content-type"] ?? "");
  const { name, content } = isForm ? await fileInForm(incoming) : { name: c.req.query("name"), content: incoming };
  const isFolder = path.endsWith("/");
  if (isFolder && !entryName.safeParse(name).success) {
    throw new BerthError("INVALID_ARGUMENT", "The file needs a name, with no slash.", {
      hint: "Add ?name= to the URL.",
    });
  }
  const result = await receiveUpload(c, transfer, { path, name: isFolder ? name : undefined, archive: false }, content);
  const size = Number(result.size);
  if (!isBrowser(c)) return c.json({ success: true, path: result.path, size });
  return uploadPage(path, { name: basename(String(result.path)), size });
}

function isBrowser(c: Context<Env>): boolean {
  return c.req.header("accept")?.includes("text/html") ?? false;
}
