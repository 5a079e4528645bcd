import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, posix, relative, resolve, sep } from "node:path";
import { BerthError } from "../../wire/errors.ts";
import { ownMounts, parseMountinfo } from "../../wire/mountinfo.ts";

/** The gateway's own paths, which no sandbox may reach. */
export interface OffLimits {
  dataDir: string;
  configFile: string;
  socket?: string;
}

/** A mount's source with its tenant filled in, and its key in the configuration. */
export interface Source {
  key: string;
  source: string;
}

/** Where a file really is, whichever link or mount leads to it. */
interface Place {
  device: string;
  path: string;
}

const USUAL_SOCKETS = ["/var/run/docker.sock", "/run/docker.sock", "/run/podman/podman.sock"];

export const NO_SOURCE = "does not exist on the engine's machine";

export function refuseMount({ key, source }: Source, reason: string): BerthError {
  return new BerthError("INVALID_ARGUMENT", `${key}: ${source} ${reason}.`, {
    hint: "The operator sets mounts, in berth.yaml or BERTH_WORKSPACE. A source is an absolute path that exists, and holds none of Berth's own files.",
  });
}

/** What can be told from the text alone, on any engine. */
export function guardText(mount: Source): void {
  const { source } = mount;
  if (!isAbsolute(source) && !posix.isAbsolute(source)) throw refuseMount(mount, "is not an absolute path");
  const socket = USUAL_SOCKETS.find((path) => holds(source, path));
  if (socket) throw refuseMount(mount, `holds the engine's socket (${socket})`);
}

/** For a source that the gateway sees at the same path as the engine does. */
export function guardByPath(mount: Source, offLimits: OffLimits): void {
  if (!existsSync(mount.source)) throw refuseMount(mount, NO_SOURCE);
  guard(mount, offLimits, [{ device: "", path: real(mount.source) }], (path) => ({ device: "", path }));
}

/**
 * For a gateway on the engine's kernel, even in a container of its own, where paths differ. `mountinfo` is that of a
 * container that has the source at `target`. It names the device and the true path of all that came with it.
 */
export function guardByDevice(mount: Source, offLimits: OffLimits, mountinfo: string, target: string): void {
  const reached = parseMountinfo(mountinfo).filter(({ at }) => holds(target, at));
  const own = ownMounts().sort((a, b) => a.at.length - b.at.length);
  guard(mount, offLimits, reached, (path) => {
    const under = own.filter(({ at }) => holds(at, path)).at(-1);
    return under ? { device: under.device, path: join(under.path, relative(under.at, path)) } : { device: "", path };
  });
}

function guard(mount: Source, offLimits: OffLimits, reached: Place[], placeOf: (path: string) => Place): void {
  const { dataDir, configFile, socket } = offLimits;
  const within = (outer: Place, inner: Place): boolean =>
    outer.device === inner.device && holds(outer.path, inner.path);
  const named = { "the data folder": dataDir, "the config file": configFile, "the engine's socket": socket };
  for (const [what, path] of Object.entries(named)) {
    const places = path ? waysTo(resolve(path)).map(placeOf) : [];
    if (reached.some((outer) => places.some((inner) => within(outer, inner))))
      throw refuseMount(mount, `holds ${what} (${path})`);
  }
  if (reached.some((inner) => within(placeOf(real(dataDir)), inner)))
    throw refuseMount(mount, `is inside the data folder (${dataDir})`);
}

/** The file and each link on the way to it, since whoever can replace such a link decides what is read. */
function waysTo(path: string): string[] {
  const parent = dirname(path);
  if (parent === path) return [];
  const entry = join(real(parent), basename(path));
  const links = waysTo(parent).slice(1);
  return [real(path), ...(entry === real(path) ? [] : [entry]), ...links];
}

/** Resolves links in as much of the path as exists. */
function real(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(real(dirname(path)), basename(path));
}

export function holds(outer: string, inner: string): boolean {
  const way = relative(outer, inner);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}
