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

function drawTicks(axis, most) {
  const seconds = Number(axis.dataset.seconds);
  const steps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];
  const step = steps.find((size) => seconds / size <= most) ?? seconds / most;
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  axis.replaceChildren();
  for (let time = 0; time < seconds * (1 - 0.3 / most); time += step) {
    const tick = axis.appendChild(document.createElement("i"));
    const minutes = time < 3600 ? Math.floor(time / 60) : `${Math.floor(time / 3600)}:${two((time / 60) % 60)}`;
    tick.textContent = `${minutes}:${two(time % 60)}`;
    tick.style.left = `${(100 * time) / seconds}%`;
  }
}

function zoom(figure, power) {
  const view = figure.querySelector(".scroll");
  const middle = (view.scrollLeft + view.clientWidth / 2) / view.scrollWidth;
  figure.querySelector(".lanes").style.width = `${100 * 2 ** power}%`;
  drawTicks(figure.querySelector(".axis > div"), 10 * 2 ** power);
  for (const bar of all("[data-job]:not(.paused)", figure)) {
    const width = parseFloat(bar.style.width);
    if (width < 3) bar.textContent = width * 2 ** power >= 4 ? bar.dataset.job : "";
  }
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
