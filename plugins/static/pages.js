"use strict";

// Airflow shows these pages in a frame that may neither open a tab nor leave, so its own window follows such links.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[target]");
  if (link && window.top !== window) {
    event.preventDefault();
    window.top.open(link.href, link.target, link.target === "_blank" ? "noopener,noreferrer" : "");
  }
});

// One key, one mark: a second press before the next pair is shown would mark this one again.
let pressed = false;
window.addEventListener("pageshow", () => (pressed = false));
document.addEventListener("keydown", (event) => {
  // By position too, since a reviewer's keyboard may be set to Khmer or Chinese.
  const key = /^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "");
  const button = [...document.querySelectorAll("[data-key]")].find((b) => b.dataset.key === key.toLowerCase());
  if (button && !pressed && !event.repeat && !event.ctrlKey && !event.metaKey && !event.altKey) {
    pressed = true;
    button.click();
  }
});
if (document.querySelector("[data-key]")) window.focus();
