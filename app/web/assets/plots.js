// Fetches each figure's image, again whenever its view, its width or the data behind it changes.
import { finished } from "./request.js";

export const VIEW_KEYS = ["x", "y", "at"];
export const version = () => document.querySelector("[data-version]")?.dataset.version;
const held = (slider) => JSON.parse(slider.dataset.values)[slider.value];

export function viewQuery(view, query = new URLSearchParams()) {
  for (const axis of view.querySelectorAll("select")) query.set(axis.dataset.axis, axis.value);
  const sliders = [...view.querySelectorAll("input[type=range]")];
  if (sliders.length) query.delete("at");
  for (const slider of sliders.filter(({ value, dataset }) => value !== dataset.middle)) {
    query.append("at", `${slider.dataset.input}=${held(slider)}`);
  }
  return query;
}

export function plotPath(figure, format, width) {
  const query = new URLSearchParams(figure.dataset.query);
  const view = figure.querySelector("form.view");
  if (view) viewQuery(view, query);
  if (width) query.set("width", width);
  return `${figure.dataset.plot}.${format}?${query}`;
}

// Keeps a view's two axes different, and shows sliders only for the other inputs.
export function adjustView(view, changed) {
  const axes = [...view.querySelectorAll("select")];
  const other = axes.find((axis) => axis !== changed && axis.value === changed.value);
  if (other && axes.includes(changed)) {
    other.value = [...other.options].find((option) => option.value !== changed.value).value;
  }
  for (const slider of view.querySelectorAll("input[type=range]")) {
    slider.nextElementSibling.value = held(slider);
    slider.parentElement.hidden = axes.some((axis) => axis.value === slider.dataset.input);
  }
}

export function refreshPlots() {
  return Promise.all([...document.querySelectorAll("figure[data-plot]")].map(refresh));
}

// One request at a time for each figure: a dragged slider skips to where it has got to.
async function refresh(figure) {
  if (!figure.isConnected || figure.closest("details:not([open])")) return;
  const width = 20 * Math.floor(figure.querySelector("figcaption").clientWidth / 20);
  const path = plotPath(figure, "svg", Math.max(width, 260));
  const wanted = `${path} ${version()}`;
  if (figure.ariaBusy === "true" || figure.shown === wanted) return;
  const [image, fault] = [figure.querySelector("img"), figure.querySelector(".fault")];
  figure.ariaBusy = "true";
  try {
    const blob = await (await finished(path)).blob();
    URL.revokeObjectURL(image.src);
    Object.assign(image, { src: URL.createObjectURL(blob), hidden: false });
    fault.textContent = "";
  } catch (error) {
    [fault.textContent, image.hidden] = [error.message, true];
    if (!(error.status < 500)) return; // the next poll tries again
  } finally {
    figure.ariaBusy = "false";
  }
  figure.shown = wanted;
  await refresh(figure);
}
