// Connects what the reader does to the modules that carry it out.
import { actions } from "./actions.js";
import { dialog, go, loadParts, openDialog, poll, refresh } from "./live.js";
import { report } from "./messages.js";
import { adjustView, plotPath, refreshPlots, VIEW_KEYS, viewQuery } from "./plots.js";
import { download, text } from "./request.js";

const complain = (error) => report(null, error.message, true);

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (event.submitter?.formMethod === "dialog") return;
  event.preventDefault();
  if (form.ariaBusy === "true" || !form.dataset.action) return;
  form.ariaBusy = "true";
  let outcome;
  try {
    outcome = [await actions[form.dataset.action](form), false];
    if (form.dataset.opens) return; // and stays busy until the next page comes
  } catch (error) {
    outcome = [error.message, true];
  }
  if (!form.matches("#sign-out, [data-then]")) await refresh();
  form.ariaBusy = "false";
  report(dialog.contains(form) && !dialog.open ? null : form, ...outcome);
});

document.addEventListener("input", ({ target }) => {
  target.form?.querySelector(".answer")?.replaceChildren();
  if (!target.form?.matches(".view")) return;
  adjustView(target.form, target);
  refreshPlots();
});

document.addEventListener("change", ({ target }) => {
  if (target.form?.matches(".view")) go(viewQuery(target.form, new URLSearchParams(location.search)), true);
});

for (const unfold of [loadParts, refreshPlots]) document.addEventListener("toggle", unfold, true);

// The second half of a double click would land on whatever the first has put there.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.matches("button:not([data-add])")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

document.addEventListener("click", async (event) => {
  const { target } = event;
  const { download: path, format, name, copy, dialog: part } = target.dataset;
  const link = target.closest("a[data-here]");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    // The link may have been made before the slice last moved.
    const kept = [...new URLSearchParams(location.search)].filter(([key]) => VIEW_KEYS.includes(key));
    const rest = [...new URLSearchParams(link.search)].filter(([key]) => !VIEW_KEYS.includes(key));
    await go(new URLSearchParams([...rest, ...kept]));
    document.getElementById(link.dataset.here)?.scrollIntoView();
  } else if (part) {
    await text(`fragments/${part}`).then(openDialog, complain);
  } else if ((path || format) && target.ariaBusy !== "true") {
    target.ariaBusy = "true";
    await download(path ?? plotPath(target.closest("figure"), format), name).catch(complain);
    target.ariaBusy = "false";
  } else if (copy) {
    // The clipboard API is missing on plain HTTP to another host, where the selection still helps.
    getSelection().selectAllChildren(document.getElementById(copy));
    await navigator.clipboard?.writeText(getSelection().toString()).catch(() => {});
  }
});

addEventListener("popstate", refresh);
// A page that Back has revived would offer a name that has since been taken.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
// A sign-in link opened in a tab that is already here changes only the address's fragment.
addEventListener("hashchange", () => location.hash.startsWith("#code=") && location.reload());

poll();
