import { startPostgres } from "../../tests/support/index.mjs";
import { pinToServerCore } from "../lib/usage.mjs";

/** A PostgreSQL that syncs each commit, as it does by default, on the servers' core. */
export async function startPinnedPostgres(t) {
  const postgres = await startPostgres(t, { fsync: "on", shared_buffers: "128MB" });
  pinToServerCore(postgres.process.pid);
  return postgres;
}
