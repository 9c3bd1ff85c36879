// The shell holds no data. It fetches the page that its address names, and keeps it up to date.
import { showChosen } from "./fields.js";
import { trouble } from "./messages.js";
import { refreshPlots, version } from "./plots.js";
import { finished, text } from "./request.js";

const POLL_MILLISECONDS = 1500;
const THEIRS = ["value", "checked", "selected", "open", "aria-busy"];
const main = document.querySelector("main");
export const dialog = document.querySelector("dialog");
let [asked, shown] = [0, { turn: 0 }];

// Changes only what differs, and nothing that the reader has typed, opened or is yet to send again.
export function morph(target, html) {
  const callbacks = {
    beforeNodeMorphed: (old, fresh) =>
      !old.unanswered && !(old.matches?.("[data-keep]") && fresh.matches("[data-keep]")),
    beforeAttributeUpdated: (name, node) => !THEIRS.includes(name) || node.matches("progress, [type=hidden]"),
  };
  Idiomorph.morph(target, html, { morphStyle: "innerHTML", callbacks });
  showChosen(target);
}

export async function update() {
  const turn = ++asked;
  const html = await text(`fragments/page${location.search}`);
  if (turn < shown.turn) return;
  const first = !shown.html;
  if (html !== shown.html) morph(main, html);
  shown = { turn, html };
  document.title = `${main.querySelector("h1").textContent} · Limen`;
  document.getElementById("role").hidden = !main.querySelector("[data-read-only]");
  document.getElementById("sign-out").hidden = false;
  for (const place of main.querySelectorAll("[data-address]:empty")) place.append(root());
  const loaded = loadParts();
  if (first) loaded.then(refreshPlots).then(() => main.querySelector(".sought")?.scrollIntoView({ block: "center" }));
  if (first) main.querySelector(".sought")?.scrollIntoView({ block: "center" });
  refreshPlots();
}

export const root = () => new URL(".", location).href.slice(0, -1);

// A part that is slow to make comes once it is unfolded, and again when its id or its own form changes.
// One with data-follows also comes again whenever the data behind the page has changed.
export async function load(part) {
  const path = `fragments/${part.dataset.load}`;
  const wanted = `${part.query} ${"follows" in part.dataset && version()}`;
  if (part.closest("details:not([open])") || part.wanted === wanted) return;
  part.wanted = wanted;
  const query = [part.dataset.query ?? location.search.slice(1), part.query].filter(Boolean).join("&");
  try {
    part.ariaBusy = "true";
    const html = await (await finished(`${path}?${query}`)).text();
    if (part.wanted !== wanted) return;
    morph(part, html);
    refreshPlots();
  } catch (error) {
    if (!(error.status < 500)) part.wanted = undefined; // the next poll tries again
    if (!part.firstElementChild) part.textContent = error.message;
    throw error;
  } finally {
    part.ariaBusy = "false";
  }
}

export const loadParts = () => Promise.allSettled([...main.querySelectorAll("[data-load]")].map(load));

export function openDialog(html) {
  dialog.innerHTML = html;
  showChosen(dialog);
  if (!dialog.open) dialog.showModal();
}

// Shows another view of the same page. What is half typed stays.
export function go(query, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", `?${query}`);
  return refresh();
}

// Says whether there is any point in trying again.
export async function refresh() {
  try {
    await update();
    trouble("");
  } catch (error) {
    const lasting = error.status < 500;
    trouble(lasting ? error.message : `${error.message} This page may be out of date, and keeps trying.`);
    if ([401, 404].includes(error.status)) main.replaceChildren();
    return !lasting;
  }
  return true;
}

export async function poll() {
  const resting = document.hidden && shown.html;
  if (resting || (await refresh())) setTimeout(poll, POLL_MILLISECONDS);
}
