import type { ComponentChildren, VNode } from "preact";
import { useEffect, useId, useRef } from "preact/hooks";

import { messageOf, NetworkError, WeirError } from "@weir/client/errors.js";

import { capitalized } from "./format.js";

export type Tone = "good" | "info" | "warn" | "bad" | "quiet";

const icons = {
  logo: "M5 8h5c3 0 2 4 5 4h4M5 12.5h3c3 0 2 4 5 4h6",
  good: "M5 12.5l4.5 4.5L19 7.5",
  alert: "M12 6v7.5M12 18v.1",
  theme: "M20 14.5A8 8 0 0 1 9.5 4a8 8 0 1 0 10.5 10.5z",
  leave: "M10 5H5v14h5M15 8l4 4-4 4M19 12H10",
  empty: "M4 13l2.5-8h11l2.5 8v6H4zM4 13h5l1 2.5h4l1-2.5h5",
};

export function Icon({ name }: { name: keyof typeof icons }): VNode {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={icons[name]} />
    </svg>
  );
}

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Meter({ share, tone = "info" }: { share: number; tone?: Tone }): VNode {
  return (
    <span class={`meter ${tone}`} aria-hidden="true">
      <span style={{ width: `${100 * Math.min(Math.max(share, 0), 1)}%` }} />
    </span>
  );
}

interface PanelProps {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Panel({ title, aside, children }: PanelProps): VNode {
  const id = useId();
  return (
    <section class="panel" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {aside && <div class="aside">{aside}</div>}
      </header>
      {children}
    </section>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <Icon name="empty" />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Loading(): VNode {
  return (
    <p class="loading" role="status">
      Loading…
    </p>
  );
}

export function explain(error: unknown): string {
  if (error instanceof NetworkError) return "Weir is not answering.";
  if (error instanceof WeirError && error.hint) return error.hint;
  return `${capitalized(messageOf(error))}.`;
}

/** Shows nothing when there is no error. */
export function Trouble({ error, children }: { error: unknown; children?: ComponentChildren }): VNode | null {
  if (error === undefined) return null;
  return (
    <p class="notice bad" role="alert">
      <strong>{explain(error)}</strong> {children}
    </p>
  );
}

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  numeric?: boolean;
}

interface TableProps<Row> {
  columns: Column<Row>[];
  rows: Row[];
  keyOf: (row: Row) => string;
}

/** The first column names the row. On a phone each row is a card, whose cells carry their titles. */
export function Table<Row>({ columns, rows, keyOf }: TableProps<Row>): VNode {
  const classOf = (column: Column<Row>): string | undefined => (column.numeric ? "numeric" : undefined);
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th scope="col" class={classOf(column)}>
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map((column) => (
                <td class={classOf(column)} data-title={column.title}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface ConfirmProps {
  title: string;
  yes: string;
  no: string;
  onAnswer: (confirmed: boolean) => void;
  children: ComponentChildren;
}

export function Confirm({ title, yes, no, onAnswer, children }: ConfirmProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={() => onAnswer(dialog.current?.returnValue === "yes")}>
      <h2 id={id}>{title}</h2>
      <p>{children}</p>
      <div class="actions">
        <button onClick={() => dialog.current?.close()}>{no}</button>
        <button class="danger" onClick={() => dialog.current?.close("yes")}>
          {yes}
        </button>
      </div>
    </dialog>
  );
}
