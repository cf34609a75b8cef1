// The page reads well without this. It adds zoom, search, and links that open what they point at.
"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function reveal(id) {
  const target = document.getElementById(id);
  for (let part = target; part; part = part.parentElement) {
    if (part.tagName !== "DETAILS") continue;
    part.open = true;
    part.hidden = false;
  }
  target?.scrollIntoView();
}

function zoom(figure, power) {
  const view = figure.querySelector(".scroll");
  const middle = (view.scrollLeft + view.clientWidth / 2) / view.scrollWidth;
  figure.querySelector(".lanes").style.width = `${100 * 2 ** power}%`;
  view.scrollLeft = middle * view.scrollWidth - view.clientWidth / 2;
}

function findJob(figure, id) {
  for (const bar of all(".found", figure)) bar.classList.remove("found");
  const bars = all("[data-job]", figure).filter(({ dataset }) => `${dataset.job}.`.startsWith(`${id}.`));
  for (const bar of bars) bar.classList.add("found");
  figure.classList.toggle("finding-job", id !== "");
  bars[0]?.scrollIntoView({ block: "nearest", inline: "center" });
  const attempts = bars.filter((bar) => !bar.classList.contains("paused"));
  figure.querySelector("output").textContent = id && `Attempts of ${id}: ${attempts.length}.`;
}

for (const figure of all(".timeline")) {
  const [search, range] = all("input", figure);
  search.addEventListener("input", () => findJob(figure, search.value.trim()));
  range.addEventListener("input", () => zoom(figure, range.valueAsNumber));
  figure.addEventListener("click", ({ target }) => {
    if (target.dataset.job) figure.querySelector("output").textContent = target.title;
  });
}
document.getElementById("filter")?.addEventListener("input", ({ target }) => {
  for (const one of all(".case")) {
    one.hidden = !one.firstElementChild.textContent.toLowerCase().includes(target.value.toLowerCase());
  }
});
for (const link of all('a[href^="#"]')) link.addEventListener("click", () => reveal(link.hash.slice(1)));
for (const controls of all(".controls")) controls.hidden = false;
reveal(location.hash.slice(1));
