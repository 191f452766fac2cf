import { Weir, WeirError } from "@weir/client";

import { jobType, Refusal, type Search, type Service } from "./search.js";

interface Session {
  url: string;
  token: string;
}

/** Calls Weir directly, with tokens from the back end that served the page. */
export async function connectStandalone(sessionUrl: string): Promise<Service> {
  const fetchSession = async (): Promise<Session> => {
    const response = await fetch(sessionUrl, { method: "POST" });
    if (!response.ok) throw new Error(`the back end answered ${response.status}`);
    return response.json() as Promise<Session>;
  };
  const first = await fetchSession();
  const unused = [first.token];
  const weir = new Weir({ url: first.url, token: async () => unused.pop() ?? (await fetchSession()).token });

  const findRunning = async (): Promise<Search | undefined> => {
    const { jobs } = await weir.list({ type: jobType, limit: 10 });
    const running = jobs.find((job) => job.finished_at === null);
    return running && { id: running.id };
  };

  return {
    async start(recipients) {
      try {
        const job = await weir.submit(jobType, { recipients });
        return { id: job.id, resultUrl: job.result_url };
      } catch (error) {
        if (!(error instanceof WeirError)) throw error;
        const running = error.status === 429 ? await findRunning().catch(() => undefined) : undefined;
        throw new Refusal(error.hint ?? error.message, running);
      }
    },
    cancel: async ({ id }) => void (await weir.cancel(id)),
    follow: ({ id }, onView) => weir.track(id, onView),
    openLink: (url) => void open(url, "_blank", "noreferrer"),
  };
}
