function calculate({ expression }) {
  const tokens = expression.match(/(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|\*\*|[a-z]+|\S/gi) ?? [];
  const take = (...wanted) => wanted.includes(tokens[0]) && tokens.shift();
  const fail = (wanted) => {
    throw new Error(`Expected ${wanted} but found ${tokens[0] ? `"${tokens[0]}"` : "the end"}.`);
  };
  const sum = () => {
    let value = product();
    while (/^[-+−]$/.test(tokens[0])) value += product();
    return value;
  };
  const product = () => {
    let value = signed();
    while (/^[*×/÷]$/.test(tokens[0])) value = take("*", "×") ? value * signed() : divide(value);
    return value;
  };
  const divide = (value) => {
    const divisor = take("/", "÷") && signed();
    if (divisor === 0) throw new Error("Division by zero.");
    return value / divisor;
  };
  const signed = () => (take("-", "−") ? -signed() : take("+") ? signed() : power(atom()));
  const power = (base) => (take("^", "**") ? base ** signed() : base);
  const atom = () => {
    if (!take("(")) return /^\.?\d/.test(tokens[0]) ? Number(tokens.shift()) : fail("a number");
    const value = sum();
    return take(")") ? value : fail('")"');
  };
  const value = sum();
  if (tokens.length > 0) fail("one of + - * / ^");
  if (!Number.isFinite(value)) throw new Error("The result is too large, or not a real number.");
  // Rounding hides binary noise, as in 0.1 + 0.2.
  return Number.isSafeInteger(value) ? value : Number(value.toPrecision(15));
}

Extensions.register({
  id: "everyday",
  init(ctx) {
    ctx.tools.handle("calculate", calculate);
    ctx.tools.handle("local_time", () => ({
      time: new Date().toLocaleString("en-GB", { dateStyle: "full", timeStyle: "long" }),
      time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    }));
  },
});
