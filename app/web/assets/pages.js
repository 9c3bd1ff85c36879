// The shell holds no data. It fetches the page that its address names, and keeps it up to date.
import { actions } from "./actions.js";
import { adjustView, plotPath, refreshPlots } from "./plots.js";
import { download, request } from "./request.js";

const POLL_MILLISECONDS = 1500;
const main = document.querySelector("main");
const notice = document.getElementById("notice");
const partsOf = (root) => [...root.querySelectorAll("[data-live]")];
let shown = { outline: null, parts: [] };

// Only the live parts that changed are replaced, so forms and sliders keep their state.
async function update() {
  const fresh = document.createElement("template");
  fresh.innerHTML = await (await request(`fragments/page${location.search}`)).text();
  const parts = partsOf(fresh.content);
  const next = {
    outline: parts.map((part) => part.dataset.live).join(),
    parts: parts.map((part) => part.outerHTML),
  };
  if (next.outline !== shown.outline) {
    main.replaceChildren(fresh.content);
    main.querySelectorAll("form.view").forEach((view) => adjustView(view));
    main.querySelector("[data-address]")?.append(new URL(".", location).href.slice(0, -1));
  } else {
    partsOf(main).forEach((old, at) => next.parts[at] === shown.parts[at] || old.replaceWith(parts[at]));
  }
  shown = next;
  document.title = `${main.querySelector("h1").textContent} · Limen`;
  refreshPlots();
}

function report(place, text, bad) {
  Object.assign(place, { textContent: text ?? "", hidden: !text });
  place.classList.toggle("bad", bad);
}

async function poll() {
  try {
    if (!document.hidden || shown.outline === null) await update();
    if (notice.classList.contains("bad")) report(notice, "", false);
  } catch (error) {
    report(notice, error.message, true);
    if (error.status < 500) return;
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (event.submitter?.formMethod === "dialog") return;
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  try {
    report(form.querySelector(".notice"), await actions[form.dataset.action](form), false);
    if (!form.dataset.opens) await update();
  } catch (error) {
    report(form.querySelector(".notice"), error.message, true);
  }
  form.ariaBusy = "false";
  // Otherwise choosing the same file again would do nothing.
  if (form.matches(".drop")) form.reset();
});

document.addEventListener("input", ({ target }) => {
  if (target.form?.matches(".view")) {
    adjustView(target.form, target);
    refreshPlots();
  }
  for (const label of target.name === "aim" ? target.form.querySelectorAll("[data-aims]") : []) {
    label.hidden = label.control.disabled = !label.dataset.aims.split(" ").includes(target.value);
  }
});

document.addEventListener("change", ({ target }) => target.files?.length && target.form.requestSubmit());

document.addEventListener("click", async ({ target }) => {
  const { download: path, format, name, copy } = target.dataset;
  if (path || format) {
    const source = path ?? plotPath(target.closest("figure"), format);
    await download(source, name).catch((error) => report(notice, error.message, true));
  } else if (copy) {
    // The clipboard API is missing on plain HTTP to another host, where the selection still helps.
    getSelection().selectAllChildren(document.getElementById(copy));
    await navigator.clipboard?.writeText(getSelection().toString());
  }
});

// A file may be dropped anywhere on a page that takes one.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const [form, { files }] = [main.querySelector("form.drop"), event.dataTransfer];
  if (!form || !files.length) return;
  if (files.length > 1) return report(form.querySelector(".notice"), "Drop one file at a time.", true);
  form.querySelector("input[type=file]").files = files;
  form.requestSubmit();
});

// A sign-in link opened in a tab that is already here changes only the address's fragment.
addEventListener("hashchange", () => location.reload());

report(notice, sessionStorage.getItem("limen-news"), false);
sessionStorage.removeItem("limen-news");
poll();
