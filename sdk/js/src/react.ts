import { useCallback, useEffect, useState } from "react";

import type { SubmitOptions, Weir } from "./client.js";
import { WeirError } from "./errors.js";
import { emptyView, type JobView } from "./reading/view.js";
import type { Job } from "./types.js";

export interface UseJobOptions {
  /** A job to follow, in place of the one that `submit` starts. */
  id?: string;
  /** A name under which the submitted job is picked up again after a reload. */
  remember?: string;
}

export interface UsedJob<Result, Part> extends JobView<Result, Part> {
  /** Undefined while there is no job. */
  id: string | undefined;
  submit: <Input>(type: string, input?: Input, options?: SubmitOptions) => Promise<Job<Input>>;
  cancel: () => Promise<void>;
  answer: (key: string, data: unknown) => Promise<void>;
  /** Stops following the submitted job, and forgets it. */
  reset: () => void;
}

/** Starts or follows a job, and renders again as it goes on. Make `weir` once, outside the component. */
export function useJob<Result = unknown, Part = unknown>(
  weir: Weir,
  options: UseJobOptions = {},
): UsedJob<Result, Part> {
  const { remember } = options;
  const [submitted, setSubmitted] = useState<string>();
  const [seen, setSeen] = useState<{ id: string; view: JobView<Result, Part> }>();
  const id = options.id ?? submitted;

  // In an effect, so that the first render matches one made on a server.
  useEffect(() => setSubmitted(remember === undefined ? undefined : weir.recall(remember)), [weir, remember]);

  useEffect(() => {
    if (id === undefined) return;
    return weir.track<Result, Part>(id, (view) => {
      setSeen({ id, view });
      const gone = view.error instanceof WeirError && view.error.status === 404;
      if (gone && remember !== undefined && weir.recall(remember) === id) weir.forget(remember);
    });
  }, [weir, id, remember]);

  const submit = useCallback(
    async <Input>(type: string, input?: Input, more?: SubmitOptions) => {
      const job = await weir.submit(type, input, { remember, ...more });
      setSubmitted(job.id);
      return job;
    },
    [weir, remember],
  );
  const cancel = useCallback(async () => {
    if (id !== undefined) await weir.cancel(id);
  }, [weir, id]);
  const answer = useCallback((key: string, data: unknown) => weir.answer(id ?? "", key, data), [weir, id]);
  const reset = useCallback(() => {
    if (remember !== undefined) weir.forget(remember);
    setSubmitted(undefined);
  }, [weir, remember]);

  return { ...(seen && seen.id === id ? seen.view : emptyView), id, submit, cancel, answer, reset };
}
