import { signIn } from "./sign-in.js";

// What a proxy answers when the service behind it is away.
const AWAY = [502, 504];
let token;

// Every address is relative, so the pages work under any path prefix.
export async function request(path, options = {}) {
  const away = (error) => {
    token = undefined;
    throw error?.status ? error : Object.assign(new Error("Limen is not answering."), { away: true });
  };
  const headers = { Authorization: `Bearer ${await (token ??= signIn()).catch(away)}`, ...options.headers };
  const reply = await fetch(path, { ...options, headers }).catch(away);
  if (reply.ok) return reply;
  if (AWAY.includes(reply.status)) away();
  const problem = await reply.json().catch(() => ({}));
  const advice = reply.status === 401 ? " Open the link that `limen link` prints." : "";
  const error = new Error((problem.detail ?? `${reply.status} ${reply.statusText}`) + advice);
  throw Object.assign(error, { status: reply.status });
}

export const text = async (path, options) => (await request(path, options)).text();

// Sends what a form asks for. Until there is a reply, sending the same again takes effect once.
export async function write(form, path, body, method = "POST") {
  const file = body instanceof File;
  const content = JSON.stringify([path, file ? [body.name, body.size, body.lastModified] : body]);
  if (form.unanswered?.content !== content) {
    form.unanswered = { content, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  }
  const options = file ? sending(body) : { method, body: JSON.stringify(body), headers: {} };
  options.headers["Idempotency-Key"] = form.unanswered.key;
  try {
    const reply = await request(path, options);
    const result = reply.status === 204 ? {} : await reply.json();
    form.unanswered = undefined;
    return result;
  } catch (error) {
    if (error.status < 500) form.unanswered = undefined;
    else error.message += " This may not have been saved. Send it again: it will count only once.";
    throw error;
  }
}

export const sending = (file) => ({ method: "POST", body: file, headers: { "Content-Type": "text/csv" } });

// The service waits before each 202, so this is no busy loop.
export async function finished(path, options) {
  for (;;) {
    const reply = await request(path, options);
    if (reply.status !== 202) return reply;
  }
}

export async function download(path, name, options) {
  const href = URL.createObjectURL(await (await finished(path, options)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
