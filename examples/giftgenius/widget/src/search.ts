import type { JobView } from "@weir/client";

export const jobType = "startGiftSearch";

export interface Recipient {
  name: string;
  budget: number;
  interests: string[];
}

/** A partial result: one recipient's gifts. */
export interface Match {
  recipient: string;
  gifts: { name: string; price: number; reason?: string }[];
}

export interface Outcome {
  recipients: Match[];
}

export type SearchView = JobView<Outcome, Match>;

/** What must survive a reload. */
export interface Search {
  id: string;
  /** Given when the search was deferred. */
  resultUrl?: string;
}

/** A search was not started. Its message is for the user. */
export class Refusal extends Error {
  constructor(
    message: string,
    /** The search in the way, if there is one. */
    readonly running?: Search,
  ) {
    super(message);
  }
}

/** How the page reaches Weir: with its own back end's tokens, or through an MCP Apps host. */
export interface Service {
  start: (recipients: Recipient[]) => Promise<Search>;
  cancel: (search: Search) => Promise<void>;
  /** Gives the way to stop. */
  follow: (search: Search, onView: (view: SearchView) => void) => () => void;
  openLink: (url: string) => void;
}
