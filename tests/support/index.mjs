// All that a black-box test needs, but for the browser (browser.mjs), which is slow to load.
export { default as assert } from "node:assert/strict";
export { setTimeout as sleep } from "node:timers/promises";
export * from "./api.mjs";
export * from "./assertions.mjs";
export * from "./fleet.mjs";
export * from "./jwt.mjs";
export * from "./net.mjs";
export * from "./postgres.mjs";
export * from "./process.mjs";
export * from "./proxies.mjs";
export * from "./reader.mjs";
export * from "./redis.mjs";
export * from "./stores.mjs";
export * from "./test.mjs";
export * from "./weir.mjs";
