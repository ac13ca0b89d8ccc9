// Searching and sorting. Each item of a list is one tbody. Text is only ever read, never parsed as markup.
"use strict";

const lists = [...document.querySelectorAll(".list")];
const search = document.getElementById("search");
const searchable = new Map();

function textOf(item) {
  if (!searchable.has(item)) {
    const text = [...item.querySelectorAll("td")].map((cell) => cell.textContent).join(" ").toLowerCase();
    // An amount is found with or without its thousands separators.
    searchable.set(item, `${text} ${text.replaceAll(",", "")}`);
  }
  return searchable.get(item);
}

search?.addEventListener("input", () => {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  let shown = 0;
  let all = 0;
  for (const list of lists) {
    const items = [...list.querySelectorAll("tbody")];
    items.forEach((item) => (item.hidden = !words.every((word) => textOf(item).includes(word))));
    const found = items.filter((item) => !item.hidden).length;
    // A list that was cut short stays, to say that the search has not seen all of it.
    list.hidden = found === 0 && !list.querySelector(".cut");
    shown += found;
    all += items.length;
  }
  document.getElementById("found").textContent = words.length ? `${shown} of ${all} match “${search.value}”` : "";
});

const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(header) {
  const table = header.closest("table");
  const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const toNumber = (text) => Number(text.replaceAll(",", ""));
  const compare = header.classList.contains("number") ? (a, b) => toNumber(a) - toNumber(b) : collator.compare;
  const keyOf = (item) =>
    [...item.querySelectorAll("tr:not(.more)")].map((row) => row.cells[header.cellIndex].textContent).find(Boolean);
  const items = [...table.tBodies].map((item) => ({ item, key: keyOf(item) }));
  // Empty cells come last in both directions.
  items.sort((a, b) => (a.key && b.key ? direction * compare(a.key, b.key) : !a.key - !b.key));
  table.append(...items.map(({ item }) => item));
}

for (const button of document.querySelectorAll(".list th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
