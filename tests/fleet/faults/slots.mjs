import { assert } from "../../support/index.mjs";

const linesOf = (text) => text.split("\n").filter(Boolean);

/** Moves a slot that holds events to another master, a few keys at a time, as redis-cli's resharding does. */
export async function moveSlot(nodes, random) {
  const logs = await Promise.all(nodes.map((node) => node.cli("keys", "*:log:*").then(linesOf)));
  const from = random.pick(nodes.filter((_, index) => logs[index].length > 0));
  const to = random.pick(nodes.filter((node) => node !== from));
  const slot = await from.cli("cluster", "keyslot", random.pick(logs[nodes.indexOf(from)].sort()));
  const [fromId, toId] = await Promise.all([from, to].map((node) => node.cli("cluster", "myid")));
  const setSlot = async (node, ...state) =>
    assert.equal(await node.cli("cluster", "setslot", slot, ...state), "OK");

  await setSlot(to, "importing", fromId);
  await setSlot(from, "migrating", toId);
  for (;;) {
    const keys = linesOf(await from.cli("cluster", "getkeysinslot", slot, 5));
    if (keys.length === 0) break;
    assert.match(
      await from.cli("migrate", "127.0.0.1", to.port, "", 0, 30_000, "keys", ...keys),
      /^(OK|NOKEY)$/,
    );
  }
  for (const node of new Set([to, from, ...nodes])) await setSlot(node, "node", toId);
}
