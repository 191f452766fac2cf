import { Logger, makeWorkerUtils, run } from "graphile-worker";

// Its default prints a line for each job, which would cost the driver's core.
const logger = new Logger(() => (level, message) => level === "error" && console.error(message));

/** The batching that its manual advises for speed. */
export const batching = { localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 };

export async function open(connectionString, handler, concurrency, tuning = {}) {
  const runner = await run({
    connectionString,
    logger,
    concurrency,
    noHandleSignals: true,
    taskList: { bench: handler },
    preset: { worker: tuning },
  });
  const utils = await makeWorkerUtils({ connectionString, logger });
  // It deletes a job that has completed.
  const hasJobs = async () =>
    (await utils.withPgClient((client) => client.query("SELECT FROM graphile_worker._private_jobs LIMIT 1")))
      .rowCount > 0;
  return {
    submit: () => utils.addJob("bench"),
    isRunning: hasJobs,
    hasFailures: hasJobs,
    close: () => Promise.all([runner.stop(), utils.release()]),
  };
}
