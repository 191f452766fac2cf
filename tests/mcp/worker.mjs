import { completed, defer, eventually, failed, question, sleep } from "../support/index.mjs";

const parked = Symbol("parked");

/** What a handler gets. `ask` and `park` take questions, and give their answers in the same order. */
function running(attempt) {
  const answersIn = (job, questions) => {
    const found = questions.map(({ key }) => job.questions.find((each) => each.key === key && each.answered));
    return found.every(Boolean) && found.map((each) => each.answer);
  };
  return {
    id: attempt.id,
    input: attempt.job.input,
    client: attempt.job.meta?.mcp,
    report: (...events) => attempt.report(...events),
    async ask(...questions) {
      await attempt.report(...questions.map(question));
      return eventually(async () => answersIn(await attempt.api.job(attempt.id), questions));
    },
    async park(...questions) {
      const answers = answersIn(attempt.job, questions);
      if (answers) return answers;
      await attempt.report(...questions.map((each) => question({ ...each, park: true })));
      throw parked;
    },
  };
}

async function run(attempt, handler) {
  let ending;
  try {
    ending = completed(await handler(running(attempt)));
  } catch (error) {
    if (error === parked) return;
    ending = failed({ message: error.message, rpc_error: error.rpc_error });
  }
  await attempt.send([ending]);
}

/**
 * Declares `{name: {run, ...definition}}` as public types, and works their jobs until `t` ends. What `run`
 * gives completes the job, and what it throws fails it.
 */
export async function offerTools(t, api, tools) {
  for (const [name, { run: _, ...definition }] of Object.entries(tools))
    await api.declare(name, { public: true, description: name, lease_ms: 120_000, ...definition });
  let stopped = false;
  defer(t, () => (stopped = true));
  void (async () => {
    while (!stopped) {
      try {
        for (const attempt of await api.claims(Object.keys(tools), { max: 16, wait_ms: 10_000 }))
          run(attempt, tools[attempt.job.type].run).catch(() => {}); // The server may be gone by its end.
      } catch {
        await sleep(50);
      }
    }
  })();
}
