import { signIn } from "./sign-in.js";

// The examples hold placeholders such as MODEL_ID. Each stands for what this page made last.
const PLACEHOLDERS = {
  set: "SAMPLE_SET_ID",
  model: "MODEL_ID",
  study: "STUDY_ID",
  ask: "ASK_ID",
  trial: "TRIAL_ID",
};

const notice = document.getElementById("notice");
const warn = (text) => Object.assign(notice, { textContent: text, hidden: !text });
const openTrials = () => JSON.parse(sessionStorage.getItem("open-trials") ?? "[]");

function remember({ ok, url, obj }) {
  if (ok && /\/(sample-sets|models|studies|ask)(\?|$)/.test(url) && obj?.id) {
    sessionStorage.setItem(PLACEHOLDERS[obj.id.split("_")[0]], obj.id);
  }
  if (!ok || !obj) return;
  const seen = obj.trials ?? (obj.attempts ? [obj] : []);
  const others = openTrials().filter((id) => seen.every((trial) => trial.id !== id));
  const open = [...others, ...seen.filter(({ status }) => status === "running").map(({ id }) => id)];
  sessionStorage.setItem("open-trials", JSON.stringify(open));
  // With several open, a guess could store a result at the wrong point.
  if (open.length > 1) sessionStorage.removeItem("TRIAL_ID");
  else if (open.length && obj.trials) sessionStorage.setItem("TRIAL_ID", open[0]);
  warn(open.length > 1 ? `Several trials are open. In place of TRIAL_ID, type one of ${open.join(", ")}.` : "");
}

function fill(request) {
  const pattern = new RegExp(Object.values(PLACEHOLDERS).join("|"), "g");
  const filled = (text) => text.replace(pattern, (name) => sessionStorage.getItem(name) ?? name);
  request.url = filled(request.url);
  if (typeof request.body === "string") request.body = filled(request.body);
  return request;
}

const token = await signIn().catch((error) => void warn(error.message));

const ui = SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#swagger-ui",
  tryItOutEnabled: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
  // Numbered steps come first, in order.
  operationsSorter: (a, b) => step(a) - step(b),
  requestInterceptor: fill,
  responseInterceptor: (response) => (remember(response), response),
  onComplete: () => token && ui.preauthorizeApiKey("token", token),
});

function step(operation) {
  return parseInt(operation.get("operation").get("summary")) || 1000;
}
