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

export function question({ first, more = [], pairs, robust, runs, ...body }, form) {
  const inputs = JSON.parse(form.dataset.inputs);
  const limit = SIDES.includes(first.aim);
  const conditions = (limit ? [first, ...more] : more).map(condition);
  if (!limit) Object.assign(body, { goal: first.aim, output: first.output });
  if (conditions.length) body.conditions = conditions;
  if (pairs) body.correlation = matrix(pairs, inputs.map(({ name }) => name));
  if (robust?.kind) {
    const { kind, probability, ...rest } = robust;
    body.robust = { ...rest, ...(kind === "mean" ? { statistic: kind } : { [kind]: probability }) };
  }
  if (runs !== undefined) body.budget = Number(document.querySelector("[data-spent]").dataset.spent) + runs;
  return body;
}
