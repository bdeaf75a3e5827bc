// Lets an image's page step through the results that it was opened from. The tab remembers them.

const results = document.querySelector("[data-results]");
results?.addEventListener("click", () => {
  const frames = [...results.querySelectorAll("a.frame")].filter((frame) => frame.offsetParent);
  sessionStorage.results = JSON.stringify({
    list: location.href,
    pages: frames.map((frame) => frame.href),
  });
});

const steps = document.querySelector("#steps");
if (steps && sessionStorage.results) {
  const { list, pages } = JSON.parse(sessionStorage.results);
  const at = pages.findIndex((page) => new URL(page).pathname === location.pathname);
  const [back, previous, next] = steps.children;
  back.href = list;
  back.firstChild.textContent = `Back to results (${at + 1} of ${pages.length})`;
  if (pages[at - 1]) previous.href = pages[at - 1];
  if (pages[at + 1]) next.href = pages[at + 1];
  steps.hidden = at < 0;
}
