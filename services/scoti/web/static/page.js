// What every page has: one-key shortcuts, arrow keys in grids, confirmations and menus.

import "./complete.js";
import "./steps.js";

async function fetchPage(address) {
  const answer = await fetch(address).catch(() => null);
  return answer?.ok ? new DOMParser().parseFromString(await answer.text(), "text/html") : null;
}

const isTyping = (target) =>
  target.matches("textarea, select, input:not([type=checkbox], [type=radio], [type=file])");

// A key presses or focuses the element whose data-key it is.
function shortcut(event) {
  const target = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!target || event.repeat) return;
  event.preventDefault();
  if (isTyping(target)) {
    target.focus();
    target.setSelectionRange(target.value.length, target.value.length);
  } else {
    target.click();
  }
}

function moveInGrid(event) {
  const grid = event.target.closest(".grid");
  if (!grid) return false;
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step) return false;
  const tiles = [...grid.children].filter((tile) => tile.offsetParent);
  const next = tiles[tiles.indexOf(event.target.closest(".tile")) + step];
  next?.querySelector("a[href], input, button")?.focus();
  event.preventDefault();
  return true;
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  if (event.key === "Escape") {
    closeMenus(null);
    event.target.blur();
  } else if (isTyping(event.target) || moveInGrid(event)) {
    return;
  } else if (event.key === "g") {
    document.querySelector(".grid :is(a[href], input)")?.focus();
  } else {
    shortcut(event);
  }
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-submit]")) event.target.form.requestSubmit();
});

function unfold(button) {
  const open = button.ariaExpanded !== "true";
  button.ariaExpanded = String(open);
  let tile = button.closest(".tile");
  do {
    tile.classList.toggle("unfolded", open);
    tile = tile.nextElementSibling;
  } while (tile?.matches(".repeat"));
}

async function showMore(link) {
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  const page = await fetchPage(link.href);
  if (!page?.querySelector("#results")) return location.assign(link.href);
  const added = [...page.querySelector("#results").children];
  document.querySelector("#results").append(...added);
  document.querySelector("#more").replaceWith(page.querySelector("#more") ?? "");
  added[0]?.querySelector("a[href], input")?.focus();
}

document.addEventListener("click", async (event) => {
  const { target } = event;
  closeMenus(target);
  if (target.matches("[data-unfold]")) unfold(target);
  if (target.closest("[data-more]")) {
    event.preventDefault();
    showMore(target.closest("[data-more]"));
  }
  if (target.closest("[data-back]")) history.back();
  if (target.matches("[data-copy]")) {
    await navigator.clipboard.writeText(target.dataset.copy);
    target.textContent = "Copied";
  }
});

// An element with data-refresh="SECONDS" and an id follows work in progress: it is fetched again
// for as long as the server sends it with that attribute.
function keepFresh(part) {
  if (!part?.dataset.refresh) return;
  setTimeout(async () => {
    const page = await fetchPage(location.href);
    if (!page) return keepFresh(part);
    const fresh = page.getElementById(part.id);
    if (!fresh?.dataset.refresh) return location.reload();
    part.replaceWith(fresh);
    keepFresh(fresh);
  }, part.dataset.refresh * 1000);
}
document.querySelectorAll("[data-refresh]").forEach(keepFresh);
