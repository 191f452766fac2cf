import { Weir } from "@weir/client";
import { useJob } from "@weir/client/react";
import { createElement as h, StrictMode } from "react";
import { createRoot } from "react-dom/client";

const weir = new Weir(JSON.parse(new URLSearchParams(location.search).get("options")));

function Job() {
  const job = useJob(weir, { remember: "demo" });
  const button = (label, onClick) => h("button", { onClick }, label);
  return h(
    "div",
    null,
    h(
      "output",
      null,
      [job.status ?? "none", job.percent, ...job.partials, job.result].filter(Boolean).join(" "),
    ),
    button("Start", () => job.submit("demo")),
    button("Cancel", job.cancel),
    button("Reset", job.reset),
    job.questions[0] && button(job.questions[0].message, () => job.answer(job.questions[0].key, "yes")),
  );
}

createRoot(document.querySelector("main")).render(h(StrictMode, null, h(Job)));
