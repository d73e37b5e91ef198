// Conveniences only: every page works without this file.
"use strict";

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-back]")) history.back();
  if (target.closest("[data-theme-switch]")) {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = localStorage.theme = dark ? "light" : "dark";
  }
  for (const menu of document.querySelectorAll("details.menu[open]")) menu.open = menu.contains(target);
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  // The second click of a double click would send the form again.
  const isRepeat = event.target.method === "post" && Date.now() - (event.target.dataset.sentAt ?? 0) < 1500;
  if (isRepeat || (question && !confirm(question))) event.preventDefault();
  else event.target.dataset.sentAt = Date.now();
});

// Show the result of a decision when it has been applied, unless that would lose typing or change an open question.
let hasTyped = false;
document.addEventListener("input", () => { hasTyped = true; });
addEventListener("DOMContentLoaded", async () => {
  const banner = document.querySelector("[data-applying]");
  if (!banner) return;
  do await new Promise((done) => setTimeout(done, 500));
  while ((await (await fetch("/applying")).json()).busy);
  if (hasTyped || document.querySelector("[data-keep-page]")) banner.textContent = "Your decisions are applied.";
  else location.reload();
});

// A page that comes back from the browser's cache keeps later edits to its form, which do not describe its rows.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) document.querySelector("form[data-describes-page]")?.reset();
});

// Empty filters stay out of the address.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.method !== "get") return;
  const filled = [...formData].filter(([, value]) => value !== "");
  for (const name of [...formData.keys()]) formData.delete(name);
  for (const [name, value] of filled) formData.append(name, value);
}, true);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select, textarea")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const bars = [...(event.target.closest("[data-chart]")?.querySelectorAll("a") ?? [])];
  const sideways = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (sideways) bars[bars.indexOf(event.target) + sideways]?.focus();
  const step = { j: 1, k: -1 }[event.key];
  if (step) {
    const rows = [...document.querySelectorAll("[data-row]")];
    rows[Math.max(0, rows.indexOf(document.activeElement) + step)]?.focus();
    return;
  }
  // Ignore auto-repeat, or holding a key down would answer every question in the review queue.
  const control = !event.repeat && document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.select();
  else control.click();
});
