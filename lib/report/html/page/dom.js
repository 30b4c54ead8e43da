// Making elements, and moving among them by keyboard. Text only ever becomes a text node or an
// attribute's value, so no name can turn into markup.

/** @typedef {Record<string, string | number | boolean | ((event: any) => void) | undefined>} Attributes */
/** @typedef {Node | string | null | undefined | false} Child */

/**
 * A function among the attributes listens for the event of its name.
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function made(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && (value !== false || name.startsWith("aria-")))
      element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: (Child | Child[])[]) => HTMLElement} */
export const html = (tag, attributes = {}, ...children) =>
  made(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: (Child | Child[])[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  made(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(title: string, ...controls: (Child | Child[])[]) => HTMLElement} */
export const heading = (title, ...controls) =>
  html("div", { class: "heading" }, html("h2", {}, title), ...controls);

/** @param {string} text */
export const remark = (text) => html("p", { class: "remark" }, text);

/** @param {string} colour */
export const swatch = (colour) => html("i", { class: "swatch", style: `background:${colour}` });

/**
 * The attributes of something to click. Its key finds it again after a redraw.
 * @type {(key: string, isSelected: boolean, click: () => void) => Attributes}
 */
export const choice = (key, isSelected, click) => ({
  "data-key": key,
  "data-choice": true,
  "aria-current": isSelected,
  tabindex: -1,
  click,
});

/** @type {Record<string, [number, number] | undefined>} */
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {(from: Element, others: HTMLElement[], direction: [number, number]) => HTMLElement | undefined} */
function neighbour(from, others, [x, y]) {
  const a = from.getBoundingClientRect();
  const ranked = others.map((other) => {
    const b = other.getBoundingClientRect();
    const across = Math.max(a.left - b.right, b.left - a.right, -1);
    const down = Math.max(a.top - b.bottom, b.top - a.bottom, -1);
    const gaps = x ? [a.left - b.right, b.left - a.right] : [a.top - b.bottom, b.top - a.bottom];
    const ahead = gaps[x + y > 0 ? 1 : 0];
    return { other, ahead, distance: ahead + 100 * (x ? down : across) };
  });
  return ranked.filter(({ ahead }) => ahead > -2).sort((p, q) => p.distance - q.distance)[0]?.other;
}

/**
 * Makes the choices in a group one stop for Tab, with the arrow keys to move and Enter to choose.
 * @template {HTMLElement | SVGElement} T
 * @param {T} group
 */
export function roving(group) {
  const choices = /** @type {HTMLElement[]} */ ([...group.querySelectorAll("[data-choice]")]);
  let stop = choices.findLast((each) => each.ariaCurrent === "true") ?? choices[0];

  stop?.setAttribute("tabindex", "0");
  group.addEventListener("focusin", ({ target }) => {
    stop?.setAttribute("tabindex", "-1");
    stop = choices.find((each) => each === target) ?? stop;
    stop?.setAttribute("tabindex", "0");
  });
  group.addEventListener("keydown", (event) => {
    const { key } = /** @type {KeyboardEvent} */ (event);
    const direction = DIRECTIONS[key];
    if (event.target !== stop || !(direction || key === "Enter" || key === " ")) return;
    event.preventDefault();
    if (direction) neighbour(stop, choices, direction)?.focus();
    else stop.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  });
  return group;
}

/**
 * A button that is on or off.
 * @type {(key: string, isOn: boolean, click: () => void, label?: string) => HTMLElement}
 */
export const toggler = (key, isOn, click, label = key) =>
  html("button", { "data-key": key, "aria-pressed": isOn, click }, label);
