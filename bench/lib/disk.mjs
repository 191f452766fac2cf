import { closeSync, fdatasyncSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "../../tests/support/index.mjs";

/** The 99th percentile, in ms, of appending a page to a file and syncing it, where the benchmarks keep their stores. */
export function diskSyncP99(t) {
  const file = openSync(join(tempFolder(t), "log"), "a");
  const page = Buffer.alloc(4096, "x");
  const times = Array.from({ length: 5000 }, () => {
    const start = performance.now();
    writeSync(file, page);
    fdatasyncSync(file);
    return performance.now() - start;
  });
  closeSync(file);
  return times.sort((a, b) => a - b)[0.99 * times.length];
}
