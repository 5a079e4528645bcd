import { createHash } from "node:crypto";
import { html, raw } from "hono/html";
import type { BerthError } from "../../wire/errors.ts";
import { formatSize } from "../../wire/text/size.ts";
import { statusOf } from "../errors.ts";

/** A plain form, so that it needs no script. `sent` is the file that has just come through it. */
export function uploadPage(path: string, sent?: { name: string; size: number }): Response {
  const status =
    sent &&
    html`<p role="status"><b>${sent.name}</b> (${formatSize(sent.size)}) has arrived.
    You can go back to your conversation.</p>`;
  return page(
    sent ? "Uploaded" : "Upload a file",
    html`${status}
      <form method="post" enctype="multipart/form-data">
        <label for="file">Choose a file, or drop one below. It is saved ${path.endsWith("/") ? "in" : "as"}
          <code>${path}</code>, and replaces any file of the same name.</label>
        <input id="file" type="file" name="file" required>
        <button type="submit">Upload</button>
      </form>`,
  );
}

export function failurePage(error: BerthError): Response {
  return page("That did not work", html`<p>${error.message}</p><p>${error.details.hint}</p>`, statusOf(error));
}

const STYLE = `
  :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
  main { max-width: 30rem; margin: 14vh auto; padding: 0 1.25rem; overflow-wrap: anywhere }
  h1 { font-size: 1.5rem; margin: 0 0 .75rem }
  input { display: block; box-sizing: border-box; width: 100%; margin: 1.25rem 0; padding: 3rem 1.5rem; font: inherit;
    border: 2px dashed #8888; border-radius: .75rem; cursor: pointer }
  input:hover, input:valid { border-color: #2563eb; background: #2563eb14 }
  button, ::file-selector-button { font: inherit; padding: .5rem 1.25rem; border: 0; border-radius: .5rem; cursor: pointer }
  ::file-selector-button { margin-right: 1rem; background: #8883; color: inherit }
  button { background: #2563eb; color: white; font-weight: 600 }
  [role=status] { padding: .75rem 1rem; border-radius: .5rem; background: #16a34a26 }
`;

const HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": `default-src 'none'; style-src 'sha256-${createHash("sha256").update(STYLE).digest("base64")}'; form-action 'self'; frame-ancestors 'none'`,
  // The URL is a secret. With `no-referrer` the form would be sent with the Origin `null`, which is refused.
  "referrer-policy": "same-origin",
};

function page(title: string, body: unknown, status = 200): Response {
  const document = html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <meta name="robots" content="noindex">
      <title>${title} · Berth</title>
      <style>${raw(STYLE)}</style>
      <main><h1>${title}</h1>${body}</main>
    </html>`;
  return new Response(String(document), { status, headers: HEADERS });
}
