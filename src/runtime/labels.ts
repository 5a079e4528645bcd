// On each container or pod, so that a gateway finds its own again, even after a crash.

export const INSTANCE_LABEL = "berth.instance";
export const SANDBOX_LABEL = "berth.sandbox";
