/** Exchanges the table's key, or the token in the page's address, for an operator's cookie. */

import { element } from "./dom.js";

const MAX_KEY_BYTES = 4096;
const file = element("file", HTMLInputElement);
const problem = element("problem", HTMLElement);

/** @param {string} text */
async function signIn(text) {
  // Only the secret is sent, whatever file was chosen. A file in UTF-16 has zeros in between.
  const body = text.replaceAll("\0", "").match(/\b[0-9a-f]{64}\b/i)?.[0] ?? text.slice(0, 64);
  try {
    const response = await fetch("/session", { method: "POST", body });
    if (response.ok) location.reload();
    else problem.textContent = await response.text();
  } catch {
    problem.textContent = "The table cannot be reached.";
  }
}

function signInWithLink() {
  const token = location.hash.slice(1);
  history.replaceState(null, "", location.pathname + location.search);
  if (token) signIn(token);
}

element("form", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(element("secret", HTMLInputElement).value);
});
file.addEventListener("change", async () => {
  const chosen = file.files?.[0];
  if (chosen) signIn(await chosen.slice(0, MAX_KEY_BYTES).text());
});
addEventListener("hashchange", signInWithLink);
signInWithLink();
