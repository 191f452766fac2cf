import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";

import type { LinkState } from "@weir/client/reading/follow.js";

import { clock, count, plural } from "../format.js";
import { Badge, Panel, Trouble, type Tone } from "../parts.js";
import type { Activity } from "./activity.js";

const linkTones: Record<LinkState, Tone> = {
  connecting: "quiet",
  live: "good",
  reconnecting: "warn",
  polling: "warn",
  ended: "quiet",
};

const kindTones: Record<string, Tone> = {
  log: "quiet",
  debug: "quiet",
  completed: "good",
  warning: "warn",
  retrying: "warn",
  gap: "warn",
  error: "bad",
  critical: "bad",
  failed: "bad",
};

/** It scrolls with new lines, unless the reader has scrolled up. */
export function Log({ activity: { entries, total, link, error } }: { activity: Activity }): VNode {
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [total]);
  const noteScroll = (): void => {
    const { scrollHeight, scrollTop, clientHeight } = box.current!;
    following.current = scrollHeight - scrollTop - clientHeight < 24;
  };

  const lines = useMemo(
    () =>
      entries.map(({ number, time, kind, text }) => (
        <div key={number}>
          <time dateTime={time} title={time}>
            {clock(time)}
          </time>
          <span class={`kind ${kindTones[kind] ?? "info"}`}>{kind}</span>
          <bdi>{text}</bdi>
        </div>
      )),
    [entries],
  );
  const aside = (
    <>
      {total > entries.length
        ? `The newest ${count(entries.length)} of ${count(total)}`
        : plural(total, "event")}
      {link.state !== "ended" && <Badge tone={linkTones[link.state]}>{link.state}</Badge>}
    </>
  );
  return (
    <Panel title="Events" aside={aside}>
      <Trouble error={error} />
      <div class="log" role="log" aria-label="Events" tabIndex={0} ref={box} onScroll={noteScroll}>
        {lines}
      </div>
    </Panel>
  );
}
