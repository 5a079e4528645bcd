import { Argument, Command } from "commander";
import { type McpClient, mcpClients, type Server } from "../client/mcp-clients.ts";
import type { Environment } from "../config/environment.ts";
import { BerthError } from "../wire/errors.ts";
import { examples, print, printJson } from "./print.ts";

interface Options {
  sandbox?: string;
  stdio?: boolean;
  json?: boolean;
}

/** These connect from their makers' servers, and are given only a URL. */
const webClients: Record<string, string> = {
  chatgpt: "In ChatGPT, turn on developer mode, and add a connector with this URL",
  "claude-ai": "In claude.ai, add a custom connector with this URL",
  notion: "In Notion, give an agent a custom MCP server with this URL",
};

export function clientConfigCommand(): Command {
  return new Command("client-config")
    .description("print the configuration that connects an MCP client, token included")
    .addArgument(new Argument("[client]").choices(Object.keys({ ...mcpClients, ...webClients })).default("json"))
    .option("--sandbox <name>", "send every session to this named sandbox")
    .option("--stdio", "have the client start `berth stdio` itself, in place of HTTP")
    .option("--json", "print JSON even where the client takes a command or TOML")
    .addHelpText("after", examples("berth client-config claude-code"))
    .action(async (name: keyof typeof mcpClients, options: Options) => {
      if (name in webClients) {
        const url = await webUrl(options);
        process.stderr.write(`${webClients[name]}:\n`);
        return options.json ? printJson({ url }, 2) : print(url);
      }
      const client: McpClient = mcpClients[name];
      const server = await (client.stdioOnly || options.stdio ? stdioServer : httpServer)(options);
      process.stderr.write(`${client.place}:\n`);
      if (client.text && !options.json) print(client.text(server));
      else printJson(client.config(server), 2);
    });
}

async function httpServer({ sandbox }: Options): Promise<Server> {
  const { readEnvironment } = await import("../config/environment.ts");
  const { resolvePublicUrl } = await import("../config/public-url.ts");
  const environment = readEnvironment();
  return {
    url: (resolvePublicUrl(environment) ?? environment.url) + mcpPath(sandbox),
    headers: { Authorization: `Bearer ${await tokenToShow(environment)}` },
  };
}

async function tokenToShow(environment: Environment): Promise<string> {
  const { defaultConnection } = await import("../client/connection.ts");
  const { token } = defaultConnection(environment);
  if (!environment.token)
    process.stderr.write(
      "This holds the admin's token. For anyone else, set BERTH_TOKEN to one from `berth token create`.\n",
    );
  return token;
}

/** With single sign-on the client finds the issuer by itself. Without, the token goes in the URL. */
async function webUrl({ sandbox, stdio }: Options): Promise<string> {
  const { readEnvironment } = await import("../config/environment.ts");
  const { resolvePublicUrl } = await import("../config/public-url.ts");
  const { loadConfig } = await import("../config/load.ts");
  if (stdio) throw new BerthError("INVALID_ARGUMENT", "This client runs on the web, and cannot use --stdio.");
  const environment = readEnvironment();
  const url = resolvePublicUrl(environment) ?? environment.url;
  if (!url.startsWith("https:"))
    process.stderr.write(`This client cannot reach ${url}. Set BERTH_PUBLIC_URL to a public https URL.\n`);
  if (loadConfig(environment).oidc) return url + mcpPath(sandbox);
  process.stderr.write("The URL holds the token, so keep it secret.\n");
  return `${url}/k/${encodeURIComponent(await tokenToShow(environment))}${mcpPath(sandbox)}`;
}

function mcpPath(sandbox?: string): string {
  return sandbox ? `/mcp/${encodeURIComponent(sandbox)}` : "/mcp";
}

/** Desktop programs start with a bare environment, so the paths are whole and the settings are spelled out. */
async function stdioServer({ sandbox }: Options): Promise<Server> {
  const { readEnvironment } = await import("../config/environment.ts");
  const { dataDir, configFile, workspace, network } = readEnvironment();
  const { DOCKER_HOST, BERTH_BASE_IMAGE } = process.env;
  const env = {
    BERTH_DATA_DIR: dataDir,
    BERTH_CONFIG: configFile,
    BERTH_WORKSPACE: workspace,
    BERTH_NETWORK: network,
    BERTH_BASE_IMAGE,
    DOCKER_HOST,
  };
  return {
    command: process.execPath,
    args: [process.argv[1] ?? "berth", "stdio", ...(sandbox ? ["--sandbox", sandbox] : [])],
    env: Object.fromEntries(Object.entries(env).filter((entry): entry is [string, string] => Boolean(entry[1]))),
  };
}
