// Turns the form of a study's question into the API's fields.
const SIDES = ["below", "above", "between"];

function condition({ output, aim, threshold, upper }) {
  return { output, side: aim, threshold: aim === "between" ? [threshold, upper] : threshold };
}

function matrix(pairs, names) {
  const rows = names.map((first) => names.map((second) => Number(first === second)));
  for (const { first, second, value } of pairs) {
    if (first === second) throw new Error("A correlation needs two different inputs.");
    const [i, j] = [names.indexOf(first), names.indexOf(second)];
    rows[i][j] = rows[j][i] = value;
  }
  return rows;
}

function scope(inputs, anywhere) {
  const held = inputs.filter((input) => "fixed" in input);
  return {
    inputs: inputs.map(({ fixed, ...bounds }) => bounds).filter((bounds) => "lower" in bounds || "upper" in bounds),
    fixed: Object.fromEntries(held.map(({ name, fixed }) => [name, fixed])),
    ...(anywhere && { candidates: null }),
  };
}

const robustness = ({ kind, probability, ...rest }) => ({ ...rest, ...(kind === "mean" ? { statistic: kind } : { [kind]: probability }) });

// What is blank is sent as such, so that a change can take it out of a study.
function question({ first, more = [], pairs, robust, inputs = [], anywhere, ...rest }, form) {
  const limit = SIDES.includes(first.aim);
  const conditions = (limit ? [first, ...more] : more).map(condition);
  return {
    ...(!limit && { goal: first.aim, output: first.every ? null : first.output }),
    conditions: conditions.length ? conditions : null,
    distributions: {},
    correlation: pairs ? matrix(pairs, JSON.parse(form.dataset.inputs)) : null,
    robust: robust?.kind ? robustness(robust) : null,
    ...rest,
    ...scope(inputs, anywhere),
  };
}

// The API's budget counts the rows that the set has already.
export function started({ runs, ...fields }, form) {
  const spent = Number(document.querySelector("[data-spent]").dataset.spent);
  return { ...question(fields, form), ...(runs !== undefined && { budget: Math.ceil(spent + runs) }) };
}

export function changed(fields, form) {
  const { goal, ...body } = question(fields, form);
  return body;
}
