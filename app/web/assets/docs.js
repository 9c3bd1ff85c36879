import { signIn } from "./sign-in.js";

// The examples hold placeholders such as MODEL_ID. Each stands for what this page made last.
const PLACEHOLDERS = {
  set: "SAMPLE_SET_ID",
  model: "MODEL_ID",
  study: "STUDY_ID",
  ask: "ASK_ID",
  trial: "TRIAL_ID",
};

function remember(response) {
  if (response.ok && /\/(sample-sets|models|studies|ask)(\?|$)/.test(response.url)) {
    for (const id of [response.obj?.id, response.obj?.trials?.[0]?.id]) {
      if (id) sessionStorage.setItem(PLACEHOLDERS[id.split("_")[0]], id);
    }
  }
  return response;
}

function fill(request) {
  const pattern = new RegExp(Object.values(PLACEHOLDERS).join("|"), "g");
  const filled = (text) => text.replace(pattern, (name) => sessionStorage.getItem(name) ?? name);
  request.url = filled(request.url);
  if (typeof request.body === "string") request.body = filled(request.body);
  return request;
}

const token = await signIn("").catch((error) => {
  Object.assign(document.getElementById("notice"), { textContent: error.message, hidden: false });
});

const ui = SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#swagger-ui",
  tryItOutEnabled: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
  // Numbered steps come first, in order.
  operationsSorter: (a, b) => step(a) - step(b),
  requestInterceptor: fill,
  responseInterceptor: remember,
  onComplete: () => token && ui.preauthorizeApiKey("token", token),
});

function step(operation) {
  return parseInt(operation.get("operation").get("summary")) || 1000;
}
