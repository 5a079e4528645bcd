import type Docker from "dockerode";

const USUAL_S = 60;
/** For requests that take as long as their files do. */
const BULK_S = 1800;

/**
 * Makes each request of this client fail, and close its connection, if the engine does not answer in time. Left alone,
 * dockerode waits for good, even for an engine that died in mid-answer. A stream that has begun has no deadline.
 */
export function withDeadlines(docker: Docker): Docker {
  const dial = docker.modem.dial.bind(docker.modem);
  docker.modem.dial = (request, answered) => {
    const seconds = isBulk(request) ? BULK_S : USUAL_S;
    const late = new AbortController();
    const abortSignal = request.abortSignal ?? late.signal;
    const timer = setTimeout(() => late.abort(new Error(`it said nothing for ${seconds} s`)), seconds * 1000).unref();
    const giveUp = (): void => settle(abortSignal.reason, null);
    const settle: NonNullable<typeof answered> = (error, result) => {
      clearTimeout(timer);
      abortSignal.removeEventListener("abort", giveUp);
      answered?.(error, result);
    };
    abortSignal.addEventListener("abort", giveUp);
    dial({ ...request, abortSignal }, settle);
  };
  return docker;
}

function isBulk({ method, path, options }: Parameters<Docker["modem"]["dial"]>[0]): boolean {
  return method === "DELETE" || Boolean(options?.size) || /^\/(commit|build|images\/create)|\/archive\?/.test(path);
}
