// Completes terms in fields marked data-complete, as an ARIA combobox.

const SHOWN = 7;
const LONGEST_TERM_WORDS = 3;
let vocabulary;

function loadTerms() {
  vocabulary ??= fetch("/terms", { headers: { Accept: "application/json" } })
    .then((answer) => (answer.ok ? answer.json() : []))
    .catch(() => []);
  return vocabulary;
}

// Terms that go on from the last words before the caret, each with where it would start.
function candidates(before, terms) {
  const starts = [...before.matchAll(/[\p{L}\p{N}]+/gu)].map((word) => word.index);
  const found = new Map();
  for (const start of starts.slice(-LONGEST_TERM_WORDS)) {
    const typed = before.slice(start).toLowerCase();
    for (const { term, images } of terms) {
      const fits = term.startsWith(typed) || (typed.length > 2 && term.includes(` ${typed}`));
      if (fits && !found.has(term)) found.set(term, { term, images, start, whole: term === typed });
    }
  }
  return [...found.values()].filter((option) => !option.whole).slice(0, SHOWN);
}

function complete(field, number) {
  const list = Object.assign(document.createElement("ul"), {
    id: `completions-${number}`,
    className: "completions",
    role: "listbox",
    hidden: true,
  });
  field.after(list);
  field.autocomplete = "off";
  Object.assign(field, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false" });
  field.setAttribute("aria-controls", list.id);
  let options = [];
  let chosen = -1;

  function show(found, at = -1) {
    [options, chosen] = [found, at];
    list.replaceChildren(...options.map(row));
    list.hidden = !options.length;
    field.ariaExpanded = String(!list.hidden);
    field.setAttribute("aria-activedescendant", list.children[chosen]?.id ?? "");
  }

  function row(option, at) {
    const item = document.createElement("li");
    Object.assign(item, { id: `${list.id}-${at}`, role: "option", ariaSelected: at === chosen });
    const count = Object.assign(document.createElement("span"), { className: "muted" });
    count.textContent = option.images.toLocaleString("en");
    item.append(option.term, count);
    item.addEventListener("mousedown", (event) => {
      event.preventDefault();
      take(option);
    });
    return item;
  }

  function take({ term, start }) {
    const spaced = field.value[field.selectionStart] === " ";
    field.setRangeText(spaced ? term : `${term} `, start, field.selectionStart, "end");
    show([]);
  }

  field.addEventListener("focus", loadTerms);
  field.addEventListener("blur", () => show([]));
  field.addEventListener("input", async () => {
    const terms = await loadTerms();
    const inWord = /^[\p{L}\p{N}]/u.test(field.value.slice(field.selectionStart));
    if (document.activeElement !== field) return;
    show(inWord ? [] : candidates(field.value.slice(0, field.selectionStart), terms));
  });
  field.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const key = options.length && !event.shiftKey ? event.key : "";
    if (key === "ArrowDown") show(options, (chosen + 1) % options.length);
    else if (key === "ArrowUp") show(options, (chosen > 0 ? chosen : options.length) - 1);
    else if (key === "Escape") show([]);
    else if (key === "Tab") take(options[Math.max(chosen, 0)]);
    else if (event.key === "Enter" && chosen >= 0) take(options[chosen]);
    else if (event.key === "Enter") field.form.requestSubmit();
    else return;
    event.preventDefault();
  });
}

document.querySelectorAll("[data-complete]").forEach(complete);
