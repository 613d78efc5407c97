// Everything that the duck says is set as text, never as markup.
export const byId = (id) => document.getElementById(id);

// Text that has not changed is left alone, so a screen reader says it once.
export function write(target, text) {
  const element = typeof target === "string" ? byId(target) : target;
  if (element.textContent !== text) element.textContent = text;
}

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function figure(value, digits, unit) {
  const number = Number.parseFloat(value);
  return Number.isFinite(number) ? `${number.toFixed(digits).replace(/^-(0\.?0*)$/, "$1")}${unit}` : "–";
}
