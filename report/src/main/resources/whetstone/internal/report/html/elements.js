// The page's building blocks. Text enters the document only through append(), never as markup.
"use strict";

/** @type {(content: Content) => (Node | string)[]} */
const nodes = (content) => (Array.isArray(content) ? content.flatMap(nodes) : content == null || content === false ? [] : [content]);

/**
 * @template {HTMLElement} Kind
 * @param {Kind} element
 * @param {Content[]} children
 */
function filled(element, ...children) {
  element.append(...nodes(children));
  return element;
}

/**
 * @param {string} name A tag and its classes, as in "div.cards.wide".
 * @param {Content[]} children
 */
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return filled(element, children);
}

/** @type {Format} */
const count = (number) => number.toLocaleString("en-US");
/** @type {(number: number, noun: string) => string} */
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
/** @type {(numbers: number[]) => number} */
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 }).format;

/**
 * A share that is neither none nor all never reads as either.
 * @param {number | null | undefined} share
 */
function percent(share) {
  if (share == null || !Number.isFinite(share)) return "–";
  if (share > 0 && share < 0.0005) return "<0.1%";
  return share >= 0.9995 && share < 1 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

/** @type {(...words: Content[]) => HTMLElement} */
const note = (...words) => el("p.note", words);
/** @type {(name: string) => HTMLElement} */
const named = (name) => el("bdi", name);
/** @type {(shown: number, all: number, what: string) => Content} */
const partly = (shown, all, what) => shown < all && note(`Showing ${count(shown)} of ${count(all)} ${what}.`);

/** @param {Data.Passage} pieces */
function passage(pieces) {
  /** @param {Data.Piece} one */
  const piece = (one) =>
    typeof one === "number"
      ? el("span.cut", `${counted(one, "character")} cut`)
      : Array.isArray(one) ? el("mark", one[0]) : one;
  return el("div.text", pieces.length === 1 && pieces[0] === "" ? el("span.cut", "empty") : pieces.map(piece));
}

/** @type {(...parts: Content[]) => Content[]} */
const joined = (...parts) => parts.filter(Boolean).flatMap((part, index) => (index ? [" · ", part] : [part]));
/** @type {(...parts: Content[]) => HTMLElement} */
const about = (...parts) => el("div.about", joined(...parts));
/** @type {(problem: Data.Place) => Content} */
const provenance = (problem) => [named(problem.source), `, row ${count(problem.position)}`];
/** @type {(summary: Content, ...content: Content[]) => HTMLDetailsElement} */
const fold = (summary, ...content) => filled(document.createElement("details"), el("summary", summary), content);
/** @type {(label: string, value: string, detail?: string) => HTMLElement} */
const tile = (label, value, detail) => el("div.tile", el("span", label), el("strong", value), detail && el("span", detail));

/**
 * @param {string[]} heads
 * @param {Content[][]} rows
 */
function table(heads, rows) {
  /** @type {(tag: "th" | "td", cells: Content[]) => HTMLElement} */
  const line = (tag, cells) => el("tr", cells.map((cell) => el(tag, cell)));
  const frame = el("div.scroll", el("table", el("thead", line("th", heads)), el("tbody", rows.map((row) => line("td", row)))));
  frame.tabIndex = 0;
  return frame;
}

/**
 * A long list, of which a few show at first. The rest are in the document too, so that the browser's
 * Find and printing reach them.
 * @param {string} name
 * @param {HTMLElement[]} cards
 * @param {number} first
 */
function paged(name, cards, first) {
  const list = el(`${name}.paged`, cards);
  const more = el("button");
  let shown = 0;
  /** @param {number} many */
  const show = (many) => {
    shown = Math.min(many, cards.length);
    for (const [index, card] of cards.entries()) {
      if (index < shown) card.removeAttribute("hidden");
      else card.setAttribute("hidden", "until-found");
    }
    more.textContent = `Show more (${count(cards.length - shown)} left)`;
    more.hidden = shown === cards.length;
  };
  more.addEventListener("click", () => {
    const next = cards[shown];
    show(shown + 50);
    next.tabIndex = -1;
    next.focus();
  });
  list.addEventListener("beforematch", ({ target }) => show(Math.max(shown, cards.indexOf(/** @type {HTMLElement} */ (target)) + 1)));
  show(first);
  return el("div", list, more);
}

/**
 * A menu of `all` and the names.
 * @param {string} all
 * @param {string[]} names
 */
function menuOf(all, names) {
  const menu = filled(document.createElement("select"), [all, ...names].map((name) => el("option", name)));
  menu.setAttribute("aria-label", `${all}, or one`);
  return menu;
}

/**
 * A menu, above what `draw` gives for a name's number, or for -1.
 * @param {string} all
 * @param {string[]} names
 * @param {(chosen: number) => Content} draw
 */
function chooser(all, names, draw) {
  const menu = menuOf(all, names);
  const shown = el("div");
  const show = () => shown.replaceChildren(el("div", draw(menu.selectedIndex - 1)));
  menu.addEventListener("change", show);
  show();
  return [names.length > 1 && menu, shown];
}
