// Reads a form as JSON, and shows the fields that its choices call for.
//
//   data-key="k"     a field, or a group of them, that is the value of k. An item of a list has "".
//   data-as          how to read it: see FIELDS and GROUPS
//   data-changes     a field that counts only if it was edited, and is null if it was cleared
//   data-blank       JSON for a field or group that is blank, which is otherwise left out
//   data-upload      a file, whose value is the field data-take of that address's reply
//   data-switch="s"  a select that turns on the nearest fieldsets with data-if="s:value other-value"
//   data-add         a button that adds a copy of the template before it; data-remove takes one away
//
// Fields have no names, because an input called "elements" would hide the form's own.
const parts = (text, separator) => text.split(separator).map((part) => part.trim()).filter(Boolean);

// A browser's own number field may drop a decimal comma in silence, and turn 3,5 into 35.
export function number(text) {
  if (/^[-+−]?[1-9]\d{0,2},\d{3}$/.test(text)) throw new Error(`write ${text} with a point or no comma`);
  const plain = text.replace(",", ".").replace("−", "-");
  if (!/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain)) throw new Error(`“${text}” is not a number`);
  return Number(plain);
}

function numbers(text) {
  if (text.toLowerCase() === "none") return [];
  const items = parts(text, /,?\s+|;/);
  if (items.length === 1 && text.includes(",")) throw new Error("put spaces between the numbers");
  return items.map(number);
}

const FIELDS = {
  number,
  numbers,
  share: (text) => (text.endsWith("%") ? +(number(text.slice(0, -1).trim()) / 100).toPrecision(15) : number(text)),
  words: (text) => parts(text, ","),
  lines: (text) => parts(text, "\n"),
  json: JSON.parse,
};

const GROUPS = {
  object: Object.fromEntries,
  list: (entries) => entries.map(([, value]) => value),
  settings: (entries) => entries.map(([name, value]) => `${name}=${value}`),
  // Items that each have a name, as an object by those names.
  named(entries) {
    const found = entries.map(([, { name, ...rest }]) => [name, rest.value ?? rest]);
    const twice = found.find(([name], at) => found.findIndex(([other]) => other === name) < at);
    if (twice) throw new Error(`${twice[0]} is listed twice.`);
    return Object.fromEntries(found);
  },
};

// What is blank or turned off is left out.
export function read(group) {
  const isOwn = (node) => {
    const owner = node.parentElement.closest("[data-key]");
    return (owner === group || !group.contains(owner)) && !node.closest(":disabled");
  };
  const entries = [...group.querySelectorAll("[data-key]")]
    .filter(isOwn)
    .map((node) => [node.dataset.key, node.matches("input, select, textarea") ? value(node) : read(node), node.dataset.blank])
    .map(([key, found, blank]) => [key, found === undefined && blank ? JSON.parse(blank) : found])
    .filter(([, found]) => found !== undefined);
  if (entries.length) return GROUPS[group.dataset.as ?? "object"](entries);
}

function isAsGiven(field) {
  if (field.type === "checkbox") return field.checked === field.defaultChecked;
  return field.options ? field.selectedOptions[0].defaultSelected : field.value === field.defaultValue;
}

function value(field) {
  if (field.type === "file") return field.taken;
  if ("changes" in field.dataset && isAsGiven(field)) return;
  if (field.type === "checkbox") return field.checked || ("changes" in field.dataset ? false : undefined);
  const text = field.value.trim();
  if ("changes" in field.dataset && !text) return null;
  try {
    return text ? (FIELDS[field.dataset.as] ?? String)(text) : undefined;
  } catch (error) {
    field.closest("details")?.setAttribute("open", "");
    field.focus();
    throw new Error(`${field.ariaLabel ?? field.labels[0].firstElementChild.textContent}: ${error.message}.`);
  }
}

// As an address's query. A list repeats its key, and an object goes as JSON.
export function toQuery(fields = {}) {
  const written = (value) => (typeof value === "object" ? JSON.stringify(value) : value);
  return new URLSearchParams(Object.entries(fields).flatMap(([key, value]) => [value].flat().map((each) => [key, written(each)])));
}

export function showChosen(root) {
  for (const fieldset of root.querySelectorAll("fieldset[data-if]")) {
    const [name, values] = fieldset.dataset.if.split(":");
    const selector = `[data-switch=${name}]`;
    const { value } = fieldset.closest(`:has(${selector})`).querySelector(selector);
    fieldset.hidden = fieldset.disabled = !values.split(" ").includes(value);
  }
}

document.addEventListener("input", ({ target }) => target.dataset.switch && showChosen(target.form));

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-remove]")) target.closest(".item").remove();
  if (!target.matches("[data-add]")) return;
  const template = target.previousElementSibling;
  template.before(template.content.cloneNode(true));
  showChosen(target.form);
  template.previousElementSibling.querySelector("input, select").focus();
});

// The browser cannot point to a missing value that is folded away.
document.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
