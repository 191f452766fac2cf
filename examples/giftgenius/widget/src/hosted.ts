import { emptyView, Weir, WeirError, type Problem } from "@weir/client";

import type { Host, ToolResult } from "./host.js";
import { jobType, Refusal, type Outcome, type Search, type SearchView, type Service } from "./search.js";

/** What Weir's tools tell a view: where the job can be read, and a token that reads only it. */
interface Grant {
  id: string;
  url: string;
  token: string;
  result_url?: string;
}

const retryMs = 2000;

const grantOf = (result: ToolResult): Grant | undefined =>
  result._meta?.["dev.weir/job"] as Grant | undefined;
const problemOf = (result: ToolResult): Problem | undefined =>
  result._meta?.["dev.weir/problem"] as Problem | undefined;
const textOf = (result: ToolResult): string =>
  result.content?.[0]?.text ?? "The search could not be started.";

/** The search that a call of the tool started. */
export function searchOf(result: ToolResult): Search {
  const grant = grantOf(result);
  if (grant) return { id: grant.id, resultUrl: grant.result_url };
  throw new Refusal(textOf(result));
}

/** Acts through the host's `tools/call`, and reads the job's events from Weir directly. */
export function connectHosted(host: Host): Service {
  return {
    start: async (recipients) => searchOf(await host.callTool(jobType, { recipients })),
    async cancel({ id }) {
      const result = await host.callTool("weir_cancel", { job: id });
      if (problemOf(result)) throw new Refusal(textOf(result));
    },
    follow: ({ id }, onView) => follow(host, id, onView),
    openLink: (url) => void host.request("ui/open-link", { url }),
  };
}

function follow(host: Host, job: string, onView: (view: SearchView) => void): () => void {
  let view: SearchView = emptyView;
  let stopTracking: (() => void) | undefined;
  let stopped = false;
  const stop = (): void => {
    stopped = true;
    stopTracking?.();
  };

  const wait = async (waitMs: number): Promise<{ result: ToolResult; grant: Grant }> => {
    const result = await host.callTool("weir_wait", { job, wait_ms: waitMs });
    const grant = grantOf(result);
    if (grant) return { result, grant };
    throw new WeirError(problemOf(result) ?? { status: 404, code: "not_found", detail: textOf(result) });
  };

  const track = ({ url, token }: Grant): (() => void) => {
    const unused = [token];
    const weir = new Weir({ url, token: async () => unused.pop() ?? (await wait(0)).grant.token });
    return weir.track<Outcome, Outcome["recipients"][number]>(job, (next) => onView((view = next)));
  };

  // A host may forbid the page its own connections. The outcome then still comes, through the host.
  const checkThroughHost = async (): Promise<void> => {
    const { result, grant } = await wait(0);
    if (stopped) return;
    stopTracking ??= track(grant);
    const ending = endingOf(result);
    if (!ending || view.link.state !== "reconnecting") return;
    stop();
    onView({ ...view, ...ending, link: { state: "ended" } });
  };

  void (async () => {
    while (!stopped && view.link.state !== "ended") {
      try {
        if (!stopTracking || view.link.state === "reconnecting") await checkThroughHost();
      } catch (error) {
        if (stopped) return;
        if (error instanceof WeirError && error.status === 404) return onView({ ...view, error });
        if (!stopTracking) onView({ ...view, link: { state: "reconnecting", reason: "network" } });
      }
      await new Promise((resolve) => setTimeout(resolve, retryMs));
    }
  })();
  return stop;
}

function endingOf(result: ToolResult): Partial<SearchView> | undefined {
  if (result.isError) return { status: "failed", failure: { message: textOf(result) } };
  const outcome = result.structuredContent as Partial<Outcome> | undefined;
  return outcome?.recipients && { status: "completed", result: outcome as Outcome };
}
