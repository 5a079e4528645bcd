#!/usr/bin/env node
// Each command loads what it needs only when it runs, so that the others start quickly.
import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { auditCommand } from "./audit.ts";
import { callCommand } from "./call.ts";
import { clientConfigCommand } from "./client-config.ts";
import { cpCommand } from "./cp.ts";
import { doctorCommand } from "./doctor.ts";
import { evalCommand } from "./eval.ts";
import { forwardCommand } from "./forward.ts";
import { imagesCommand } from "./images.ts";
import { lsCommand } from "./ls.ts";
import { printError } from "./print.ts";
import { serveCommand } from "./serve.ts";
import { shellCommand } from "./shell.ts";
import { stdioCommand } from "./stdio.ts";
import { rmCommand, stopCommand } from "./stop.ts";
import { tokenCommand } from "./token.ts";

const program = new Command("berth")
  .description("An MCP server that gives each agent session its own container, and records all that happens in it")
  .version(manifest.version)
  .addHelpText("after", "\nExample:\n  berth serve");

const commands = [
  serveCommand,
  stdioCommand,
  doctorCommand,
  imagesCommand,
  clientConfigCommand,
  callCommand,
  lsCommand,
  shellCommand,
  cpCommand,
  stopCommand,
  rmCommand,
  forwardCommand,
  auditCommand,
  tokenCommand,
  evalCommand,
];
for (const command of commands) program.addCommand(command());

// Node keeps quiet about what libraries use only while they are in node_modules, and ours are bundled.
process.noDeprecation ||= true;

// A reader such as `head` may leave early.
process.stdout.on("error", () => process.exit());

program.parseAsync().catch((thrown) => {
  printError(thrown);
  process.exit(1);
});
