import { z } from "zod";
import { errorCodes } from "./errors.ts";
import type { GuestSettings } from "./settings.ts";

/** What the gateway sends. */
export type ToGuest =
  /** First on each connection, and again whenever the settings change. */
  | { type: "hello"; settings: GuestSettings }
  /** Sent again after a reconnection; the guest runs each `id` once. `acks` saves an `ack` message. */
  | {
      type: "request";
      id: string;
      method: string;
      params: unknown;
      call?: number;
      progress?: true;
      changesFiles?: boolean;
      acks?: string[];
    }
  | { type: "cancel"; id: string }
  | { type: "ack"; acks: string[] };

const toolOutput = z.looseObject({
  success: z.boolean().optional(),
  error: z.looseObject({ code: z.enum(errorCodes), message: z.string(), hint: z.string().optional() }).optional(),
  notice: z.string().optional(),
  images: z
    .array(z.object({ mimeType: z.enum(["image/png", "image/jpeg", "image/gif", "image/webp"]), data: z.string() }))
    .optional(),
});

const id = z.string().max(64);

/** What the guest sends, which the gateway never trusts. It keeps each message with an `output` until that is acked. */
export const fromGuest = z.compile(
  z.discriminatedUnion("type", [
    /** `boot` tells one guest process from the next; `build` is the hash of its code. */
    z.object({ type: z.literal("welcome"), boot: id, build: id }),
    /** `free` is the room on the disk that holds the sandbox's files, and its neighbours' too. */
    z.object({ type: z.literal("result"), id, call: z.int().optional(), output: toolOutput, free: z.number() }),
    z.object({ type: z.literal("progress"), id, text: z.string() }),
    z.object({ type: z.literal("task"), id, call: z.int(), output: toolOutput }),
  ]),
);

export type FromGuest = z.infer<typeof fromGuest>;

/** Opens a stream, from either side. `kind` picks the handler at the other. */
export const streamHeader = z.object({ kind: z.string().max(64), params: z.unknown() });

export type StreamHeader = z.infer<typeof streamHeader>;
