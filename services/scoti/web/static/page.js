// What every page has: one-key shortcuts, arrow keys in grids, confirmations and menus.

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
  const tiles = [...grid.children].filter((tile) => !tile.hidden);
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
    document.querySelector(".grid a[href]")?.focus();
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

document.addEventListener("click", async ({ target }) => {
  closeMenus(target);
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
    const answer = await fetch(location.href).catch(() => null);
    if (!answer?.ok) return keepFresh(part);
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    const fresh = page.getElementById(part.id);
    if (!fresh?.dataset.refresh) return location.reload();
    part.replaceWith(fresh);
    keepFresh(fresh);
  }, part.dataset.refresh * 1000);
}
document.querySelectorAll("[data-refresh]").forEach(keepFresh);
