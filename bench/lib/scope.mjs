/** Runs `body(t)`. What the tests' harness starts under `t` is stopped when it ends. */
export async function scoped(body) {
  const cleanups = [];
  const t = { passed: false, after: (cleanup) => cleanups.push(cleanup), diagnostic: console.error };
  try {
    const result = await body(t);
    t.passed = true;
    return result;
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

/** Calls `action(index)` for each index below `count`, a few at a time, and gives the results in order. */
export async function times(count, action, atOnce = 32) {
  const results = [];
  let next = 0;
  const work = async () => {
    for (let index = next++; index < count; index = next++) results[index] = await action(index);
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  return results;
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
