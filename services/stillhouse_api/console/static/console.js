// Every page works without this script. It adds the keys, copying, dropping, live progress and the way back in.
"use strict";

const POLL_MILLISECONDS = 1000;
const WRITABLE = "textarea, select, input:not([type=hidden], [type=checkbox])";

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  // A phone has no Shift for a new line, so there only the button sends.
  const sends = target.matches(".composer textarea") && !event.shiftKey && matchMedia("(hover: hover)").matches;
  if (key === "Enter" && (sends || event.ctrlKey || event.metaKey) && target.matches("textarea") && !event.isComposing) {
    event.preventDefault();
    target.form?.requestSubmit();
  } else if (key === "Escape" && target.matches(WRITABLE)) {
    (target.closest("details")?.querySelector("summary") ?? document.querySelector("main")).focus({ preventScroll: true });
  } else if (!(event.ctrlKey || event.metaKey || event.altKey || event.repeat || target.matches(WRITABLE))) {
    const control =
      [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key && each.offsetParent) ??
      (key === "/" && [...document.querySelectorAll("textarea")].findLast((each) => each.checkVisibility()));
    if (!control) return;
    event.preventDefault();
    control.focus();
    // A button changes something, so a stray key only brings it into focus.
    if (control.matches("a, summary")) control.click();
    if (control.matches("summary")) control.parentElement.querySelector(WRITABLE)?.focus();
  }
});

// A double click would decide twice, and the second refusal would take the place of the undo.
let sentAt = -Infinity;
document.addEventListener("submit", (event) => {
  if (event.timeStamp - sentAt < 1000) event.preventDefault();
  else sentAt = event.timeStamp;
});

async function follow(live) {
  while (live.querySelector("[data-busy]")) {
    await new Promise((resume) => setTimeout(resume, live.dataset.every ?? POLL_MILLISECONDS));
    let page;
    try {
      const response = await fetch(document.body.dataset.here, { headers: { "Stillhouse-Poll": "yes" } });
      page = new DOMParser().parseFromString(await response.text(), "text/html");
    } catch {
      live.querySelector("[data-busy] span").textContent = "The server does not answer. Still trying.";
      continue;
    }
    const fresh = page.getElementById(live.id);
    if (!fresh || (live.dataset.live === "reload" && !fresh.querySelector("[data-busy]"))) return reopen(live);
    const growing = live.querySelector(".prose");
    if (growing && fresh.querySelector(".prose")) {
      // The Stop button stays as it is, or a click could fall between two of it.
      const isAtTheEnd = live.getBoundingClientRect().bottom <= innerHeight + 1;
      growing.replaceChildren(...fresh.querySelector(".prose").childNodes);
      if (isAtTheEnd && live.getBoundingClientRect().bottom > innerHeight) live.scrollIntoView(false);
    } else if (fresh.innerHTML !== live.innerHTML) {
      const focused = live.contains(document.activeElement) && document.activeElement.id;
      live.replaceChildren(...fresh.childNodes);
      if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    }
  }
}

// A page that answers a refused form has that form's address, and reloading it would send the form again.
function reopen(live) {
  if (document.querySelector(".composer textarea")?.value && live.dataset.live === "reload") return;
  history.replaceState(null, "", document.body.dataset.here + location.hash);
  location.reload();
}

// The server's bare address cannot tell who is signed in. Storage can, since it is this port's alone, unlike a cookie.
function findTheEntrance() {
  const { entrance, signedIn, here } = document.body.dataset;
  if (signedIn !== undefined) localStorage.entrance = entrance;
  const latest = localStorage.entrance ?? entrance;
  if (latest !== entrance && here.startsWith("/sign-in")) location.replace(latest + here);
}

function offerToCopy(button) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.dataset.copy);
    button.textContent = "Copied";
  });
}

// A file goes at once, wherever it is dropped. What has been typed waits for the page that follows.
function takeFiles(form) {
  const message = document.querySelector(".composer textarea");
  const send = () => {
    sessionStorage.typed = message.value;
    form.requestSubmit();
  };
  message.value ||= sessionStorage.typed ?? "";
  sessionStorage.removeItem("typed");
  form.querySelector("button").hidden = true;
  form.elements.file.addEventListener("change", send);
  document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  document.addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    form.elements.file.files = event.dataTransfer.files;
    send();
  });
}

document.querySelectorAll("[data-copy]").forEach(offerToCopy);
document.querySelectorAll("form.attach").forEach(takeFiles);
document.querySelectorAll("[data-select]").forEach((field) => field.addEventListener("focus", () => field.select()));
document.querySelectorAll("[data-live]").forEach(follow);
findTheEntrance();
