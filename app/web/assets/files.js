// What the pages do with a file: make a set of it, add its rows, or predict at its points.
import { read, toQuery } from "./fields.js";
import { dialog, morph, openDialog } from "./live.js";
import { report, reportOnNextPage } from "./messages.js";
import { download, sending, text, write } from "./request.js";

let previewed; // the file that the dialog describes
let previews = 0;

function readingQuery(form) {
  return toQuery(read(form.querySelector("[data-reading]")));
}

function rolesQuery(form) {
  const query = readingQuery(form);
  for (const row of form.querySelectorAll("[data-column]")) {
    const [name, role] = [row.dataset.column, row.querySelector("select").value];
    const declared = role === "inputs" && read(row);
    if (role !== "noise") query.append(role, name);
    if (declared) query.append("declare", JSON.stringify({ name, ...declared }));
  }
  return query;
}

const preview = (query) => text(`fragments/preview?file=${encodeURIComponent(previewed.name)}&${query}`, sending(previewed));

// The dialog always shows what the service would make of the file with the present choices.
dialog.addEventListener("change", async ({ target }) => {
  const { form } = target;
  if (form.dataset.action !== "create" || target.id === "set-name") return;
  try {
    const anew = target.closest("[data-reading]");
    const [query, turn] = [anew ? readingQuery(form) : rolesQuery(form), ++previews];
    if (!anew && !query.has("outputs")) return;
    const html = await preview(query);
    if (turn === previews && form.isConnected) morph(dialog, html);
    report(form, "");
  } catch (error) {
    report(form, error.message, true);
  }
});

// The fields that say how to read a file appear once it has been refused without them.
async function withFile(form, use) {
  const options = form.querySelector("[data-reading]");
  try {
    const message = await use(form.file, readingQuery(form));
    form.reset();
    options.hidden = true;
    return message;
  } catch (error) {
    options.hidden = false;
    throw error;
  }
}

export const fileActions = {
  async preview(form) {
    previewed = form.file;
    openDialog(await preview(""));
  },

  async create(form) {
    const query = rolesQuery(form);
    if (!query.has("outputs") || !query.has("inputs")) {
      throw new Error("Choose at least one input and one output.");
    }
    query.set("name", form.querySelector("#set-name").value.trim());
    const made = await write(form, `v1/sample-sets/from-file?${query}&unique_name=true`, previewed);
    reportOnNextPage(summary(made.upload));
    location.search = new URLSearchParams({ set: made.id });
  },

  append: (form) =>
    withFile(form, async (file, query) => summary(await write(form, `${form.dataset.path}?repeats=skip&${query}`, file))),

  predictFile: (form) =>
    withFile(form, async (file, query) => {
      const remarks = await text(`fragments/${form.dataset.path}/remarks?${query}`, sending(file));
      await download(`v1/${form.dataset.path}/predictions.csv?${query}`, "predictions.csv", sending(file));
      return remarks;
    }),
};

// Sends the files that are fields of a form, each once, for `read` to find.
export async function upload(form) {
  for (const field of form.querySelectorAll("[data-upload]:enabled")) {
    if (field.files.length) field.taken ??= (await write(field, field.dataset.upload, field.files[0]))[field.dataset.take];
  }
}

function summary(upload) {
  const missing = Object.entries(upload.missing_results).filter(([, count]) => count);
  return [
    `Added ${upload.added} ${upload.added === 1 ? "row" : "rows"}.`,
    ...(upload.repeated_rows ? [`Skipped ${upload.repeated_rows} that the set already had.`] : []),
    ...missing.map(([output, count]) => `Rows with no result for ${output}: ${count}.`),
    ...(upload.ignored_columns.length ? [`Ignored: ${upload.ignored_columns.join(", ")}.`] : []),
    ...upload.notes,
  ].join(" ");
}

async function take(form, [file, ...more]) {
  if (more.length) return report(form, "Drop one file at a time.", true);
  // A form that is still busy with the last file would ignore this one.
  while (form.ariaBusy === "true") await new Promise((resume) => setTimeout(resume, 50));
  form.file = file;
  form.reset(); // or choosing the same file again would do nothing
  form.requestSubmit();
}

document.addEventListener("change", ({ target }) => {
  if (target.dataset.upload) target.taken = undefined;
  else if (target.files?.length) take(target.form, target.files);
});

// A file may be dropped anywhere on a page that takes one.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  document.body.classList.remove("dragging");
  const { files } = event.dataTransfer;
  if (!files.length || event.target.dataset?.upload) return;
  event.preventDefault();
  const form = document.querySelector("form.drop");
  if (form) take(form, files);
  else report(null, "This page takes no file.", true);
});
