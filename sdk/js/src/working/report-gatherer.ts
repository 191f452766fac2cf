import type { Connection } from "../connection.js";
import { Gatherer, type Item, type Party } from "../gatherer.js";

export interface ReportItem extends Item {
  /** Whether the worker has room for another job once Weir has taken it. */
  freesSlot: boolean;
}

export type ReportGatherer = Gatherer<ReportItem>;

/** A claim that goes with some reports. */
export interface Refill extends Party {
  claim: object;
}

/** For the reports of all of a worker's jobs. `refill` may add a claim to a request that frees slots. */
export function reportGatherer(
  connection: Connection,
  refill?: (freed: number) => Refill | undefined,
): ReportGatherer {
  return new Gatherer(connection, (list, items) => {
    const freed = items.filter(({ freesSlot }) => freesSlot).length;
    const extra = freed > 0 ? refill?.(freed) : undefined;
    const claim = extra ? `,"claim":${JSON.stringify(extra.claim)}` : "";
    return { path: "/v1/bulk/reports", body: `{"reports":${list}${claim}}`, extra };
  });
}
