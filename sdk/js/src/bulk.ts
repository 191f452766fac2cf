import type { Connection } from "./connection.js";
import { WeirError, type Problem } from "./errors.js";

const mostInRequest = 1000;

/** What one item of a bulk request would have been answered alone. */
export interface Answer {
  status: number;
  body: unknown;
}

export function refusalIn({ body }: Answer): WeirError {
  const problem = body as Problem & { retry_after_ms?: number };
  return new WeirError(problem, problem.retry_after_ms);
}

/** Sends items that are safe to repeat to a bulk route. Gives the reply to each, or Weir's refusal of it. */
export async function sendInBulk<Reply>(
  connection: Connection,
  kind: "jobs" | "reports",
  items: readonly object[],
): Promise<(Reply | WeirError)[]> {
  const replies: (Reply | WeirError)[] = [];
  for (let first = 0; first < items.length; first += mostInRequest) {
    const { results } = await connection.send<{ results: Answer[] }>({
      method: "POST",
      path: `/v1/bulk/${kind}`,
      json: { [kind]: items.slice(first, first + mostInRequest) },
    });
    for (const answer of results)
      replies.push(answer.status < 400 ? (answer.body as Reply) : refusalIn(answer));
  }
  return replies;
}
