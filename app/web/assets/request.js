import { signIn } from "./sign-in.js";

let token;

// Every address is relative, so the pages work under any path prefix.
export async function request(path, options = {}) {
  const headers = { Authorization: `Bearer ${await (token ??= signIn(""))}`, ...options.headers };
  const reply = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("Limen is not answering. This page will carry on when it does.");
  });
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => ({}));
  const advice = reply.status === 401 ? " Open the link that `limen link` prints." : "";
  const error = new Error((problem.detail ?? `${reply.status} ${reply.statusText}`) + advice);
  throw Object.assign(error, { status: reply.status });
}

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
