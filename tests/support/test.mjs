import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as nodeTest } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

/** How long to wait for something that should happen at once. Generous, since CI machines are busy. */
export const patience = 30_000;

/** node:test's `test` with a default timeout: Node 20's own flag bounds a whole file. */
export function test(name, ...rest) {
  const body = rest.pop();
  return nodeTest(name, { timeout: 120_000, ...rest[0] }, body);
}

const cleanups = new WeakMap();

/** Runs `cleanup` when test `t` ends. The newest runs first, and one that throws does not stop the rest. */
export function defer(t, cleanup) {
  if (!cleanups.has(t)) {
    cleanups.set(t, []);
    t.after(() => runAll(cleanups.get(t)));
  }
  cleanups.get(t).push(cleanup);
}

async function runAll(stack) {
  const errors = [];
  while (stack.length > 0) {
    try {
      await stack.pop()();
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
}

/**
 * Gives a function of a test, which gives what `start(scope)` gave. The tests of a file share that for as long as
 * one follows another. `scope` stands for a test, and ends when none has wanted it for a moment.
 */
export function sharedBetweenTests(start) {
  let current;
  return (t) => {
    if (!current) {
      const scope = { passed: true, after: (end) => (scope.end = end), diagnostic: console.error };
      current = { scope, value: start(scope), users: 0 };
    }
    const shared = current;
    clearTimeout(shared.idle);
    shared.users++;
    defer(t, () => {
      if (--shared.users > 0) return;
      shared.idle = setTimeout(() => {
        current = undefined;
        shared.scope.end?.();
      }, 100);
    });
    return shared.value;
  };
}

export function tempFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "weir-test-"));
  defer(t, () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** Calls `check` until it neither throws nor gives false, null or undefined, and returns its value. */
export async function eventually(check, { timeout = patience, interval = 50 } = {}) {
  const deadline = Date.now() + timeout;
  for (;;) {
    try {
      const value = await check();
      if (value !== false && value !== null && value !== undefined) return value;
      throw new Error(`still not so after ${timeout} ms: ${check}`);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(interval);
  }
}

/** Gives what `promise` gives, or fails saying what was awaited. `what` may be a function. */
export async function within(timeout, what, promise) {
  const error = new Error();
  let timer;
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => {
      error.message = `waited ${timeout} ms for ${typeof what === "function" ? what() : what}`;
      reject(error);
    }, timeout);
  });
  try {
    return await Promise.race([promise, late]);
  } finally {
    clearTimeout(timer);
  }
}

/** [first, …, last] */
export const range = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => first + i);
