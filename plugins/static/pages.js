"use strict";

const IN_PLACE = { "X-In-Place": "1" };
const parsed = (html) => new DOMParser().parseFromString(html, "text/html");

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

document.addEventListener("click", (event) => {
  const opened = document.getElementById(event.target.closest("[data-opens]")?.dataset.opens);
  if (opened) {
    opened.hidden = !opened.hidden;
    opened.querySelector("textarea")?.focus();
  }
});

// A form with data-in-place is sent from here. A refusal then stands in the form, which keeps all that was put into it.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("[data-in-place]")) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const body = new FormData(form, event.submitter);
  form.ariaBusy = "true";
  form.querySelector(".answer")?.remove();
  let said = Object.assign(document.createElement("p"), { className: "notice problem", role: "alert" });
  said.textContent = "Airflow does not answer. Look whether it was done before you try again.";
  try {
    const answer = await fetch(form.getAttribute("action"), { method: "POST", body, headers: IN_PLACE });
    if (answer.status === 204) return location.assign(answer.headers.get("Location"));
    const page = parsed(await answer.text());
    if (answer.ok) return form.closest("article").replaceWith(page.querySelector("article"));
    said = page.querySelector("[role=alert]") ?? said;
    if (answer.status !== 401) said.querySelector("a")?.remove();
  } catch {}
  said.classList.add("answer");
  form.append(said);
  form.ariaBusy = null;
});

// The live part of a page is fetched again, but for any piece in which someone has typed or selected something.
const FRESH_MILLISECONDS = 3000;
const inUse = (node) =>
  [node, ...(node.querySelectorAll?.("textarea") ?? [])].some(
    (field) => field.localName === "textarea" && (field.value || field === document.activeElement),
  ) ||
  (!getSelection().isCollapsed && getSelection().containsNode(node, true));

function staleBecause(reason) {
  const notice = document.getElementById("stale") ?? document.createElement("p");
  Object.assign(notice, { id: "stale", className: "notice problem", role: "alert", textContent: `${reason} ` });
  notice.append(Object.assign(document.createElement("a"), { href: location.href, textContent: "Reload" }));
  document.querySelector("[data-live]").prepend(notice);
}

async function refresh() {
  const started = performance.now();
  try {
    const shown = document.querySelector("[data-live]");
    if (document.hidden || shown.dataset.live === "off") return;
    const answer = await fetch(location.href, { redirect: "manual", headers: IN_PLACE });
    if (answer.type === "opaqueredirect") return staleBecause("Your login has ended, so this page is out of date.");
    const page = parsed(await answer.text());
    const fresh = page.querySelector("[data-live]");
    if (!fresh) staleBecause(`This page is out of date. ${page.querySelector("[role=alert]")?.firstChild.textContent ?? ""}`);
    else if (fresh.id !== shown.id) location.reload();
    else update(shown, fresh);
  } catch {
    staleBecause("Airflow does not answer, so this page is out of date.");
  } finally {
    // A large corpus is asked less often.
    setTimeout(refresh, FRESH_MILLISECONDS + Math.min(5 * (performance.now() - started), 4 * FRESH_MILLISECONDS));
  }
}

// Only what differs is replaced, so that a button keeps its focus and a click on it is not lost.
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  const [old, next] = [[...shown.childNodes], [...fresh.childNodes]];
  if (old.length === next.length && shown.cloneNode().isEqualNode(fresh.cloneNode())) {
    old.forEach((child, place) => update(child, next[place]));
  } else if (!inUse(shown)) shown.replaceWith(fresh);
}
if (document.querySelector("[data-live]")) setTimeout(refresh, FRESH_MILLISECONDS);
