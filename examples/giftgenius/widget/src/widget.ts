import { emptyView } from "@weir/client";

import { formatRecipients, parseRecipients, people, sampleRecipients } from "./recipients.js";
import { element, renderMatches, renderSearch } from "./render.js";
import { Refusal, type Recipient, type Search, type Service } from "./search.js";

/** Ties the form and the buttons to a Service. */
export class Widget {
  readonly #input = element<HTMLTextAreaElement>("recipients");
  #slot = "giftgenius";
  #search: Search | undefined;
  #stopFollowing: (() => void) | undefined;

  constructor(private readonly service: Service) {
    this.#input.oninput = () => this.#read();
    this.#input.onkeydown = ({ key, ctrlKey, metaKey }) => {
      if (key === "Enter" && (ctrlKey || metaKey)) element("start").click();
    };
    // Not the form's submit event, which a sandboxed frame may never get.
    this.#onClick("start", () => this.#start());
    this.#onClick("sample", () => this.fill(sampleRecipients(120)));
    this.#onClick("cancel", () => this.#search && this.service.cancel(this.#search));
    this.#onClick("again", () => {
      this.#show(undefined);
      this.#input.focus();
    });
    element<HTMLAnchorElement>("result-link").onclick = (event) => {
      event.preventDefault();
      if (this.#search?.resultUrl) this.service.openLink(this.#search.resultUrl);
    };
  }

  /** Shows the search that this tab was showing before a reload; or else `given`, or the form. */
  resume(given?: Search): void {
    // A conversation may hold several views. Each is known by the search with which it began.
    this.#slot = given ? `giftgenius ${given.id}` : "giftgenius";
    const saved = withStorage((storage) => storage.getItem(this.#slot));
    this.#show(saved ? (JSON.parse(saved) as Search) : given);
  }

  fill(recipients: Recipient[]): void {
    this.#input.value = formatRecipients(recipients);
    this.#read();
  }

  complain(error: unknown): void {
    const refusal = error instanceof Refusal ? error : undefined;
    showProblem(refusal?.message ?? "We could not reach the service. Please try again.");
    element("show-running").hidden = !refusal?.running;
    element("show-running").onclick = () => this.#switchTo(refusal?.running);
  }

  #onClick(id: string, act: () => unknown): void {
    const button = element(id);
    // Not `disabled`, which would take the keyboard's focus away.
    button.onclick = async () => {
      if (button.ariaBusy) return;
      button.ariaBusy = "true";
      showProblem("");
      try {
        await act();
      } catch (error) {
        this.complain(error);
      }
      button.ariaBusy = null;
    };
  }

  /** Gives the recipients, and says under the box how many there are, or what is wrong. */
  #read(required = false): Recipient[] | undefined {
    try {
      const recipients = parseRecipients(this.#input.value);
      if (required && recipients.length === 0) throw new Error("Add at least one person.");
      element("count").textContent = recipients.length > 0 ? people(recipients.length) : "";
      this.#input.ariaInvalid = null;
      return recipients;
    } catch (error) {
      element("count").textContent = (error as Error).message;
      this.#input.ariaInvalid = String(required); // A line that is still being typed is not wrong yet.
      return undefined;
    }
  }

  async #start(): Promise<void> {
    const recipients = this.#read(true);
    if (recipients) this.#switchTo(await this.service.start(recipients));
    else this.#input.focus();
  }

  #switchTo(search: Search | undefined): void {
    this.#show(search);
    element("status").focus();
  }

  #show(search: Search | undefined): void {
    this.#stopFollowing?.();
    this.#search = search;
    withStorage((storage) =>
      search ? storage.setItem(this.#slot, JSON.stringify(search)) : storage.removeItem(this.#slot),
    );
    showProblem("");
    element("form").hidden = search !== undefined;
    element("search").hidden = search === undefined;
    if (!search) return renderMatches([]);
    renderSearch(search, emptyView);
    this.#stopFollowing = this.service.follow(search, (view) => renderSearch(search, view));
  }
}

export function showProblem(text: string): void {
  element("problem").hidden = text === "";
  element("problem-text").textContent = text;
  element("show-running").hidden = true;
}

// A sandboxed frame may have no storage.
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}
