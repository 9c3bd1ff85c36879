// A message stays, in view, until its form is sent again or its reader dismisses it.
const notice = document.getElementById("notice");
const NEWS = "limen-news";

// In the form's own place for messages, or else at the foot of the window.
export function report(form, text, bad = false) {
  const own = form?.isConnected && form.querySelector("output.notice");
  if (!own && !text && !notice.classList.contains("bad")) return;
  const place = own || notice;
  (own || notice.firstElementChild).textContent = text ?? "";
  place.hidden = !text;
  place.classList.toggle("bad", bad);
  if (own && text) place.scrollIntoView({ block: "nearest" });
}

// Why the page is not up to date.
export function trouble(text) {
  Object.assign(document.getElementById("trouble"), { textContent: text, hidden: !text });
}

export const reportOnNextPage = (text) => sessionStorage.setItem(NEWS, text);

report(null, sessionStorage.getItem(NEWS));
sessionStorage.removeItem(NEWS);
notice.lastElementChild.addEventListener("click", () => (notice.hidden = true));
