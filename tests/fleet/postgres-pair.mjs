// A PostgreSQL primary and its synchronous standby, behind one URL.
import { primaryAmong, startPostgres, startStandby } from "../support/index.mjs";

/** Gives `{url, primary, standby}` and what moves them. */
export async function startPostgresPair(t, { synchronous = true } = {}) {
  const primary = await startPostgres(t);
  const standby = await startStandby(t, primary, { synchronous });
  const pair = {
    url: primaryAmong(primary, standby),
    primary,
    standby,

    /** Promotes the standby, once the primary has ended. A new standby then takes the old primary's port. */
    async failOver() {
      const { port } = pair.primary;
      pair.primary = pair.standby;
      await pair.primary.promote();
      pair.standby = await startStandby(t, pair.primary, { synchronous, port });
    },
  };
  return pair;
}
