// What of test/ does not run on the cluster, by reason. All else does, a new file or test included.
// `files` are patterns under test/, less `.test.ts`. `tests` are the starts of tests' names.

interface LeftOut {
  reason: string;
  files?: string[];
  tests?: string[];
}

export const aboutDocker: LeftOut[] = [
  { reason: "`berth eval` always uses Docker", files: ["evals/*"] },
  {
    reason: "Finding the engine, its faults, and building, fitting or checking its images",
    files: [
      "runtime/{any-image,connect,deadlines,direct-pipes,images,open,wedged}",
      "mcp/first-start",
      "sandboxes/refused-stop",
      "cli/{doctor,images}",
    ],
    tests: ["with no engine it serves on"],
  },
  {
    reason: "Mounts, root and Docker networks, which stop the start: see guards.test.ts",
    files: ["runtime/mounts", "history/mount", "network/docker-network"],
    tests: ["a sandbox loses a mount", "read_only is held by the kernel, for root and in mounts"],
  },
  {
    reason: "A pid limit of the profile's own, and no network interface: see limits.test.ts and guards.test.ts",
    tests: [
      "a memory hog and a fork bomb fail alone",
      "a command that takes too much memory",
      "after .* fills the sandbox with processes",
      "a fork bomb that goes off",
      "the sandbox's user is not root, has no capabilities, and has only loopback",
    ],
  },
  {
    reason: "A container that stops, and keeps more than its workspace: see lifecycle.test.ts",
    tests: [
      "a container that was stopped from outside",
      "a sandbox with no gateway stops itself",
      "a server leaves a named sandbox to the next process",
      "reading a resource leaves the sandbox's notices",
      "prompts are one conversation, which outlives a stop",
    ],
  },
];

export const withNoSandbox: LeftOut[] = [
  {
    reason: "One module, with no gateway",
    files: [
      "audit/{numbering,read}",
      "client/download",
      "config/*",
      "fuzz/*",
      "history/{bounds,reports}",
      "network/addresses",
      "tools/reference",
      "wire/*",
    ],
  },
  {
    reason: "The gateway's answers before any call reaches a sandbox",
    files: ["cli/client-config", "http/console", "network/config", "sandboxes/archives"],
    tests: ["5,000 unused sessions", "a project that installs the package"],
  },
];

/** These apply to pods too, and run with `--mode all`. */
export const forTime: LeftOut[] = [
  {
    reason: "The gateway's own work, which is the same on any runtime",
    files: [
      "api/{history,link,timeline}",
      "audit/log",
      "cli/{call,cp,forward,sandboxes,serve}",
      "client/client",
      "http/guards",
      "mcp/{routing,shortcut,stdio}",
      "policy/{confine,policy}",
      "sandboxes/hostile-guest",
      "tenants/{isolation,oidc,tokens}",
    ],
  },
  {
    reason: "Slow, and further tests of what the others cover",
    files: ["fs/{large,properties}", "history/{crash,reading,restore,retention}", "network/clients", "sandboxes/idle"],
    tests: ["two gateways share an engine", "a container whose record is damaged"],
  },
];
