import { Weir } from "@weir/client";
import { work } from "@weir/client/worker";
import { keys } from "../../../tests/support/index.mjs";

const users = 100;

export async function open(url, handler, concurrency) {
  const weir = new Weir({ url, key: keys.app });
  const worker = work("bench", handler, { url, key: keys.worker, concurrency });
  const has = async (status) => (await weir.list({ type: "bench", status, limit: 1 })).jobs.length > 0;
  return {
    submit: (index) => weir.submit("bench", null, { user: `user${index % users}` }),
    isRunning: () => has("running"),
    hasFailures: async () => (await has("failed")) || has("pending"),
    close: () => worker.stop(),
  };
}
