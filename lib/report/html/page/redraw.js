// Replacing what is on the page, without moving anything under the pointer or losing the focus.

/** @type {(within: ParentNode, selector: string) => HTMLElement[]} */
const all = (within, selector) =>
  /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/**
 * Gives an element new children. One that it has already is not disturbed.
 * @type {(element: HTMLElement, children: import("page/dom.js").Child[]) => void}
 */
export function fill(element, children) {
  const nodes = children.flatMap((child) =>
    typeof child === "string" ? new Text(child) : child || [],
  );

  for (const old of [...element.childNodes]) if (!nodes.includes(old)) old.remove();
  for (const [i, node] of nodes.entries())
    if (element.childNodes[i] !== node) element.insertBefore(node, element.childNodes[i] ?? null);
  element.hidden = !element.firstChild;
}

/** @param {Element} element */
const topOf = (element) => element.getBoundingClientRect().top;

/**
 * Scrolls a pane to what is marked as its hottest part.
 * @param {HTMLElement} pane
 */
function reveal(pane) {
  const target = pane.querySelector(".hottest")?.getBoundingClientRect();
  const frame = pane.getBoundingClientRect();
  if (!target || (target.top > frame.top + 20 && target.bottom < frame.bottom)) return;

  const across = target.left + target.width / 2 - frame.left - frame.width / 2;
  pane.scrollBy(
    pane.classList.contains("flow") ? across : 0,
    target.top - frame.top - frame.height / 2,
  );
}

/** @type {Element | null | undefined} The section that was last used. */
let used;

for (const type of ["pointerdown", "keydown"])
  document.addEventListener(
    type,
    ({ target }) => {
      used = /** @type {Element} */ (target).closest?.("section");
    },
    true,
  );

/**
 * Calls a function that draws in some places. The section in use stays where it is in the window, and so does what
 * has the focus. Panes are known again by their `data-scroll`, and choices by their `data-key`.
 * @type {(places: HTMLElement[], draw: () => void) => void}
 */
export function holdingStill(places, draw) {
  const panes = () =>
    places.flatMap((place) => (place.dataset.scroll ? place : all(place, "[data-scroll]")));
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const holder = focused.closest("section, nav, header");
  const anchor = used ?? all(document, "section").find((each) => topOf(each) > 0);
  const [anchorTop, focusedTop] = [anchor, focused].map((each) => (each ? topOf(each) : 0));
  const scrolls = new Map(
    panes().map((pane) => [pane.dataset.scroll, { left: pane.scrollLeft, top: pane.scrollTop }]),
  );

  // A page that became shorter would pull the window up.
  document.body.style.minHeight = `${scrollY + innerHeight}px`;
  draw();

  const keyed = holder && !focused.isConnected ? all(holder, "[data-key]") : [];
  const same = keyed.find((each) => each.dataset.key === focused.dataset.key);
  const ownPane = same?.closest("[data-scroll]");

  if (anchor && scrollY) {
    const shift = topOf(anchor) - anchorTop;
    document.body.style.minHeight = `${scrollY + shift + innerHeight}px`;
    scrollBy(0, shift);
  }
  for (const pane of panes()) {
    pane.scrollTo(scrolls.get(pane.dataset.scroll) ?? {});
    if (pane !== ownPane) reveal(pane);
    else if (same) pane.scrollBy(0, topOf(same) - focusedTop);
  }
  (same ?? keyed.findLast((each) => each.tabIndex === 0))?.focus({ preventScroll: true });
}
