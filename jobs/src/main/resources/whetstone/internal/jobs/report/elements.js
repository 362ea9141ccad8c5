// The page's building blocks. Text enters the document only through append(), never as markup.
"use strict";

function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

const count = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 }).format;

// A share that is neither none nor all never reads as either.
function percent(share) {
  if (!Number.isFinite(share)) return "–";
  if (share > 0 && share < 0.0005) return "<0.1%";
  return share >= 0.9995 && share < 1 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

const note = (...words) => el("p.note", words);
const named = (name) => el("bdi", name);
const partly = (shown, all, what) => shown < all && note(`Showing ${count(shown)} of ${count(all)} ${what}.`);

// The pieces are those that Texts.java describes.
function passage(pieces) {
  const piece = (one) =>
    typeof one === "number"
      ? el("span.cut", `${counted(one, "character")} cut`)
      : Array.isArray(one) ? el("mark", one[0]) : one;
  return el("div.text", pieces.length === 1 && pieces[0] === "" ? el("span.cut", "empty") : pieces.map(piece));
}

const joined = (...parts) => parts.filter(Boolean).flatMap((part, index) => (index ? [" · ", part] : [part]));
const about = (...parts) => el("div.about", joined(...parts));
const origin = (problem) => [named(problem.source), `, row ${count(problem.position)}`];
const fold = (summary, ...content) => el("details", el("summary", summary), content);
const tile = (label, value, detail) => el("div.tile", el("span", label), el("strong", value), detail && el("span", detail));

function table(heads, rows) {
  const line = (tag, cells) => el("tr", cells.map((cell) => el(tag, cell)));
  const frame = el("div.scroll", el("table", el("thead", line("th", heads)), el("tbody", rows.map((row) => line("td", row)))));
  frame.tabIndex = 0;
  return frame;
}

// A long list, of which a few show at first.
function paged(name, items, card, first) {
  const list = el(name);
  const more = el("button");
  const show = (many) => {
    list.append(...items.slice(list.childElementCount, list.childElementCount + many).map(card));
    more.textContent = `Show more (${count(items.length - list.childElementCount)} left)`;
    more.hidden = list.childElementCount === items.length;
  };
  more.addEventListener("click", () => show(50));
  show(first);
  return el("div", list, more);
}
