// The shared stores that trials run on, and how the replicated ones fail over.
import { durable, sleep, startPostgres, startRedis, startRedisCluster } from "../../support/index.mjs";
import { startPostgresPair } from "../postgres-pair.mjs";
import { cutLink, mendLink, startSentinel, untilInSync } from "../replicated.mjs";

export const deployments = {
  redis: (t) => startRedis(t, durable),
  cluster: (t) => startRedisCluster(t, durable),
  sentinel: (t) => startSentinel(t),
  // Weir must ask for synchronous commits itself, or a crash loses what the server had not yet written.
  postgres: (t) => startPostgres(t, { fsync: "on", synchronous_commit: "off" }),
  standby: (t) => startPostgresPair(t),
  "asynchronous standby": (t) => startPostgresPair(t, { synchronous: false }),
};

/** Whether readers may see an event before the server that will be promoted has it. */
export const mayShowUnacknowledged = (deployment) =>
  ["sentinel", "asynchronous standby"].includes(deployment);

/** Cuts the replica's link, and kills the master. That then returns as the replica. */
async function promoteReplica(redis, write) {
  const {
    master,
    replicas: [replica],
  } = redis;
  await cutLink(replica);
  await write();
  await master.stop();
  await mendLink(replica);
  await redis.failOver();

  master.options.replicaof = ["127.0.0.1", replica.port];
  redis.replicas.push(await master.start());
  await untilInSync(replica, master);
  await sleep(2000); // Until Weir has found the new replica, the master is on its own.
}

/** Crashes the standby, so that it has nothing newer even in a socket, and then the primary. */
async function promoteStandby(pair, write) {
  await pair.standby.crash();
  await write();
  await pair.primary.crash();
  await pair.standby.start();
  await pair.failOver();
  await sleep(1000); // Jobs run on the new primary before the next fault can take it.
}

/** Each calls `write` while the server that it will promote is cut off. */
export const failOvers = {
  sentinel: promoteReplica,
  standby: promoteStandby,
  "asynchronous standby": promoteStandby,
};
