import { Queue, Worker } from "bullmq";

export async function open(url, handler, concurrency) {
  const connection = { host: "127.0.0.1", port: new URL(url).port };
  const queue = new Queue("bench", { connection });
  const worker = new Worker("bench", handler, { connection, concurrency });
  await Promise.all([queue.waitUntilReady(), worker.waitUntilReady()]);
  return {
    submit: () => queue.add("bench", null),
    isRunning: async () => (await queue.getActiveCount()) > 0,
    hasFailures: async () => (await queue.getJobCountByTypes("failed", "waiting", "delayed")) > 0,
    close: () => Promise.all([worker.close(), queue.close()]),
  };
}
