// The token lives in localStorage, which belongs to this port alone. A cookie would also go to
// other people's servers on a shared host.
const KEY = "limen-token";
const kept = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export async function signIn() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code) {
    const reply = await fetch("sign-in", { method: "POST", body: JSON.stringify({ code }) });
    const body = await reply.json();
    if (reply.status < 500) history.replaceState(null, "", location.pathname + location.search);
    if (reply.ok) keep(body);
    else if (!kept()) throw Object.assign(new Error(body.detail), { status: reply.status });
  }
  if (kept()) return kept();
  const error = new Error("You are not signed in. Open the link that `limen link` prints.");
  throw Object.assign(error, { status: 401 });
}

// An owner who tries out a read-only link stays the owner in other tabs.
function keep({ token, role }) {
  sessionStorage.removeItem(KEY);
  (role !== "owner" && kept() ? sessionStorage : localStorage).setItem(KEY, token);
}

export function forgetToken() {
  (sessionStorage.getItem(KEY) ? sessionStorage : localStorage).removeItem(KEY);
}
