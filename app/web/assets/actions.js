// What each form does, by its data-action. Every change goes through the public API.
// An action may return a message for its form.
import { read, toQuery } from "./fields.js";
import { fileActions, upload } from "./files.js";
import { dialog, go, load, root } from "./live.js";
import { reportOnNextPage } from "./messages.js";
import { changed, started } from "./question.js";
import { finished, request, write } from "./request.js";
import { forgetToken } from "./sign-in.js";

async function send(form, toBody = (fields) => fields) {
  const { path, method, opens, says } = form.dataset;
  await upload(form);
  const reply = await write(form, path, toBody(read(form), form), method);
  if (opens) location.search = new URLSearchParams({ [opens]: reply.id });
  else if (dialog.contains(form)) dialog.close();
  return says;
}

async function tell(row) {
  const { release, ...told } = read(row) ?? {};
  if (!(told.y || told.failed || release)) return false;
  const body = { attempt: Number(row.dataset.attempt), ...told };
  await write(row, `v1/trials/${row.dataset.trial}/${release ? "release" : "tell"}`, body).catch((error) => {
    throw new Error(`Trial ${row.dataset.number}: ${error.message}`);
  });
  return true;
}

export const actions = {
  ...fileActions,
  send: (form) => send(form),
  study: (form) => send(form, started),
  changeQuestion: (form) => send(form, changed),

  refine(form) {
    const part = form.closest("[data-load]");
    part.query = toQuery(read(form));
    return load(part);
  },

  async addRuns(form) {
    await send(form, ({ runs, budget }) => ({ budget: Math.ceil(budget + runs) }));
    form.reset();
  },

  async delete(form) {
    await send(form);
    reportOnNextPage(form.dataset.says);
    location.replace(form.dataset.then);
  },

  async ask(form) {
    let answer = await write(form, form.dataset.path, read(form));
    if (answer.status === "queued") answer = await (await finished(`v1/asks/${answer.id}`)).json();
    if (!answer.trials.length) throw new Error(answer.reason);
    return answer.reason;
  },

  async tell(form) {
    const rows = [...form.querySelectorAll("[data-attempt]")];
    rows.forEach((row) => read(row)); // a typing error stops them all before any is sent
    const saved = [];
    try {
      for (const row of rows) if (await tell(row)) saved.push(row.dataset.number);
    } catch (error) {
      throw new Error(`${error.message}${saved.length ? ` Saved: trial ${saved.join(", ")}.` : ""}`);
    }
    if (!saved.length) throw new Error("Enter a result first, or mark a run as failed.");
    return `Saved trial ${saved.join(", ")}.`;
  },

  async predict(form) {
    const answer = form.querySelector(".answer");
    answer.replaceChildren();
    const body = JSON.stringify({ x: [read(form).x] });
    answer.innerHTML = await (await finished(form.dataset.path, { method: "POST", body })).text();
  },

  filter(form) {
    const [query, { column, sign, value = "" }] = [new URLSearchParams(location.search), read(form)];
    query.append("where", column + sign + value);
    for (const key of ["offset", "row"]) query.delete(key);
    return void go(query);
  },

  async share(form) {
    const { path } = await write(form, "v1/sign-in-links", { read_only: true });
    form.querySelector("pre").textContent = root() + path.replace("#", `${location.search}#`);
    form.querySelector(".made").hidden = false;
  },

  async signOut() {
    await request("sign-out", { method: "POST" });
    forgetToken();
    location.replace("./");
  },
};
