// Ticks all the rows of a table at once, and counts the ticked ones. The forms work without it.
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  for (const form of document.querySelectorAll("form[data-ticking]")) {
    const all = form.querySelector("[data-tick-all]");
    if (!all) continue;
    const boxes = [...form.querySelectorAll("[name=ticked]")];
    const show = () => {
      const ticked = boxes.filter((box) => box.checked).length;
      all.checked = ticked === boxes.length;
      all.indeterminate = ticked > 0 && !all.checked;
      form.querySelector("[data-ticked-count]").textContent = ticked ? `${ticked} ticked` : "Tick some rows first";
      for (const button of form.querySelectorAll(".ticked-actions button")) button.disabled = !ticked;
    };
    form.addEventListener("change", ({ target }) => {
      if (target === all) for (const box of boxes) box.checked = all.checked;
      show();
    });
    // After Back, the browser restores the ticks later than it builds the page.
    addEventListener("pageshow", show);
    all.hidden = false;
  }
});
