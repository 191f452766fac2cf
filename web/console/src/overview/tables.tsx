import type { VNode } from "preact";

import { amount, bytes, capitalized, count, duration, percent, words } from "../format.js";
import { Badge, Empty, Meter, Panel, Table, type Column } from "../parts.js";
import { jobsLink } from "../route.js";
import type { Queue, Replica, Stats } from "../types.js";
import { fullness } from "./groups.js";
import { levelTones, nearlyFull } from "./health.js";

const replicaColumns: Column<Replica>[] = [
  { title: "Replica", cell: ({ name }) => name },
  {
    title: "Phase",
    cell: ({ phase }) => <Badge tone={phase === "serving" ? "good" : "quiet"}>{phase}</Badge>,
  },
  {
    title: "Load",
    cell: ({ level, cause }) => (
      <Badge tone={levelTones[level]}>{cause ? `${level}: ${words(cause)}` : level}</Badge>
    ),
  },
  { title: "Streams", numeric: true, cell: ({ streams }) => count(streams) },
  { title: "Events/s", numeric: true, cell: ({ sent_per_s }) => amount(sent_per_s) },
  { title: "CPU", numeric: true, cell: ({ cpu }) => percent(Math.round(100 * cpu) / 100) },
  { title: "Memory", numeric: true, cell: ({ memory_bytes }) => bytes(memory_bytes) },
  { title: "Loop delay", numeric: true, cell: ({ loop_delay_ms }) => duration(loop_delay_ms) },
  { title: "Store latency", numeric: true, cell: ({ store_latency_ms }) => duration(store_latency_ms) },
  { title: "Up for", numeric: true, cell: ({ uptime_ms }) => duration(uptime_ms) },
  { title: "Version", numeric: true, cell: ({ version }) => version },
];

export function Replicas({ replicas }: { replicas: Replica[] }): VNode {
  return (
    <Panel title="Replicas">
      <Table columns={replicaColumns} rows={replicas} keyOf={({ id }) => id} />
    </Panel>
  );
}

type TypeRow = Stats["jobs"]["types"][number];

export function Types({ types, linkJobs }: { types: TypeRow[]; linkJobs: boolean }): VNode {
  const linked = (text: string, filter: Record<string, string>): VNode | string =>
    linkJobs ? <a href={jobsLink(filter)}>{text}</a> : text;
  const statuses = ["pending", "running", "waiting", "completed", "failed", "canceled", "dead"] as const;
  const columns: Column<TypeRow>[] = [
    { title: "Type", cell: ({ type }) => linked(type, { type }) },
    ...statuses.map((status) => ({
      title: capitalized(status),
      numeric: true,
      cell: (row: TypeRow) =>
        row[status] ? linked(count(row[status]), { type: row.type, status }) : <span class="none">0</span>,
    })),
  ];
  return (
    <Panel title="Job types">
      {types.length > 0 ? (
        <Table columns={columns} rows={types} keyOf={({ type }) => type} />
      ) : (
        <Empty title="No jobs yet">Each type appears here with its first job.</Empty>
      )}
    </Panel>
  );
}

export function Queues({ queues }: { queues: Queue[] }): VNode {
  return (
    <Panel title="Queues" aside="where each is fullest">
      <dl class="queues">
        {queues.map((queue) => (
          <div key={queue.name}>
            <dt>{capitalized(words(queue.name))}</dt>
            <dd>
              <Meter share={fullness(queue)} tone={fullness(queue) >= nearlyFull ? "bad" : "info"} />
            </dd>
            <dd class="numeric">
              {amount(queue.depth)}{" "}
              <span class="none">{queue.ceiling !== null && `/ ${amount(queue.ceiling)}`}</span>
            </dd>
          </div>
        ))}
      </dl>
    </Panel>
  );
}
