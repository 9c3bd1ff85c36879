// The token lives in localStorage, which belongs to this port alone. A cookie would also go to
// other people's servers on a shared host.
const KEY = "limen-token";

export async function signIn(root) {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code) {
    history.replaceState(null, "", location.pathname + location.search);
    const reply = await fetch(`${root}sign-in`, { method: "POST", body: JSON.stringify({ code }) });
    const body = await reply.json();
    if (reply.ok) localStorage.setItem(KEY, body.token);
    else if (!localStorage.getItem(KEY)) throw new Error(body.detail);
  }
  const token = localStorage.getItem(KEY);
  if (!token) throw new Error("You are not signed in. Open the link that `limen link` prints.");
  return token;
}
