// Follows the jobs named in its address, and keeps their views in `window.views`.
import { Weir } from "@weir/client";

const {
  url,
  token,
  jobs,
  readyTimeoutMs = 30_000,
} = JSON.parse(new URLSearchParams(location.search).get("options"));
const weir = new Weir({ url, token, readyTimeoutMs });

window.views = jobs.map(() => undefined);
jobs.forEach((id, at) => weir.track(id, (view) => (window.views[at] = view)));
