// What each form does, by its data-action. All of them go through the public API.
import { download, request } from "./request.js";

const dialog = document.querySelector("dialog");
let previewed; // the file that the dialog describes

const sending = (file) => ({ method: "POST", body: file, headers: { "Content-Type": "text/csv" } });
const chosenFile = (form) => form.querySelector("input[type=file]").files[0];
const value = (field) => (field.type === "number" ? field.valueAsNumber : field.value);

function values(form) {
  const filled = [...form.elements].filter((field) => field.name && !field.disabled && field.value);
  return Object.fromEntries(filled.map((field) => [field.name, value(field)]));
}

async function send(form, body) {
  const { path, method = "POST", opens } = form.dataset;
  const reply = await (await request(path, { method, body: JSON.stringify(body) })).json();
  if (opens) location.search = new URLSearchParams({ [opens]: reply.id });
}

function declaration(row) {
  const bounds = [...row.querySelectorAll("input")].filter((field) => field.value);
  const given = Object.fromEntries(bounds.map((field) => [field.dataset.bound, +field.value]));
  return JSON.stringify({ name: row.dataset.column, ...given });
}

export const actions = {
  send: (form) => send(form, values(form)),

  study(form) {
    const { aim, threshold, upper, ...body } = values(form);
    if (threshold === undefined) return send(form, { ...body, goal: aim });
    const limits = aim === "between" ? [threshold, upper] : threshold;
    return send(form, { ...body, side: aim, threshold: limits });
  },

  async preview(form) {
    previewed = chosenFile(form);
    const query = new URLSearchParams({ file: previewed.name });
    dialog.innerHTML = await (await request(`fragments/preview?${query}`, sending(previewed))).text();
    dialog.showModal();
  },

  async create(form) {
    const query = new URLSearchParams({ name: form.elements.name.value.trim() });
    for (const row of form.querySelectorAll("[data-column]")) {
      const role = row.querySelector("select").value;
      if (role !== "ignore") query.append(role, row.dataset.column);
      if (role === "inputs") query.append("declare", declaration(row));
    }
    if (!query.has("outputs") || !query.has("inputs")) {
      throw new Error("Choose at least one input and one output.");
    }
    const made = await (await request(`v1/sample-sets/from-file?${query}`, sending(previewed))).json();
    sessionStorage.setItem("limen-news", summary(made.upload));
    location.search = new URLSearchParams({ set: made.id });
  },

  async append(form) {
    const path = `${form.dataset.path}?repeats=skip`;
    return summary(await (await request(path, sending(chosenFile(form)))).json());
  },

  async predict(form) {
    // These fields have no names, because an input called "elements" would hide the form's own.
    const x = [[...form.querySelectorAll("input, select")].map(value)];
    const reply = await request(form.dataset.path, { method: "POST", body: JSON.stringify({ x }) });
    form.querySelector(".answer").innerHTML = await reply.text();
  },

  predictFile: (form) => download(form.dataset.path, "predictions.csv", sending(chosenFile(form))),
};

function summary(upload) {
  const missing = Object.entries(upload.missing_results).filter(([, count]) => count);
  return [
    `Added ${upload.added} rows.`,
    ...(upload.repeated_rows ? [`Skipped ${upload.repeated_rows} that the set already had.`] : []),
    ...missing.map(([output, count]) => `Rows with no result for ${output}: ${count}.`),
    ...(upload.ignored_columns.length ? [`Ignored: ${upload.ignored_columns.join(", ")}.`] : []),
    ...upload.notes,
  ].join(" ");
}
