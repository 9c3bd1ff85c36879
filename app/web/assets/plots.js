// Fetches each figure's image, again whenever its view or the data behind it changes.
import { finished } from "./request.js";

export function plotPath(figure, format) {
  const query = new URLSearchParams(figure.dataset.query);
  const view = document.getElementById(figure.dataset.view);
  for (const [axis, input] of view ? new FormData(view) : []) query.set(axis, input);
  for (const slider of view?.querySelectorAll("input[type=range]") ?? []) {
    query.append("at", `${slider.dataset.input}=${held(slider)}`);
  }
  return `${figure.dataset.plot}.${format}?${query}`;
}

const held = (slider) => JSON.parse(slider.dataset.values)[slider.value];

// Keeps a view's two axes different, and shows sliders only for the other inputs.
export function adjustView(view, changed) {
  const [x, y] = view.querySelectorAll("select");
  if (x.value === y.value) {
    const other = changed === x ? y : x;
    other.value = [...other.options].find((option) => option.value !== x.value).value;
  }
  for (const slider of view.querySelectorAll("input[type=range]")) {
    slider.nextElementSibling.value = held(slider);
    slider.parentElement.hidden = [x.value, y.value].includes(slider.dataset.input);
  }
}

export function refreshPlots() {
  return Promise.all([...document.querySelectorAll("figure[data-plot]")].map(refresh));
}

// One request at a time for each figure: a dragged slider skips to where it has got to.
async function refresh(figure) {
  const path = plotPath(figure, "svg");
  const wanted = `${path} ${document.querySelector("[data-version]")?.dataset.version}`;
  if (figure.ariaBusy === "true" || figure.shown === wanted || !figure.isConnected) return;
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
