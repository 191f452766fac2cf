import { startRedis } from "../../tests/support/index.mjs";
import { pinToServerCore } from "../lib/usage.mjs";

/** A Redis without persistence, on the servers' core. */
export async function startPinnedRedis(t) {
  const redis = await startRedis(t, { appendonly: "no" });
  pinToServerCore(redis.process.pid);
  return redis;
}
